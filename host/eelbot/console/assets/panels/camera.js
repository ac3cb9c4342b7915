// The camera's stream, beside the body. The server relays it, and says what is wrong with it.

import { byId, make, setPressed } from "kit/dom.js";
import { stored } from "kit/storage.js";

const RETRY_MS = 1000;
const FIRST_PICTURE_MS = 12000; // longer than the server waits, which knows more
const PROMPT = "Give the http or https address of an MJPEG stream, a picture or a video.";
const SCHEME = "Only http and https addresses can be shown. For RTSP, run a gateway that " +
  "serves MJPEG, and give its address.";
const UNREADABLE = "The camera sends nothing that this browser can show.";

export class Camera {
  #stored = stored("camera", { isSecret: true }); // the address may hold a password
  #address = "";
  #attempt = 0;
  #media = null;
  #timer;

  constructor(session) {
    this.session = session;
    const [pane, field] = [byId("camera"), byId("camera-address")];
    byId("camera-toggle").onclick = () => this.#choose(pane.hidden);
    byId("camera-swap").onclick = () => {
      byId("views").classList.toggle("swapped");
      this.#remember();
    };
    byId("camera-form").onsubmit = (event) => {
      event.preventDefault();
      field.blur();
      this.#choose(true);
    };
    session.addEventListener("hello", () => this.#recall(), { once: true });
    session.on("hello", () => this.#start());
    session.on("closed", () => this.#end("No picture without the console's server."));
    session.on("camera", (news) => Number(news.attempt) === this.#attempt && this.#hear(news));
  }

  #recall() {
    const [given, kept] = [this.session.hello.camera, this.#stored.read()];
    const { address, isOpen, isSwapped = false } =
      kept?.given === given ? kept : { address: given ?? "", isOpen: !!given };
    byId("camera-address").value = this.#address = address;
    byId("views").classList.toggle("swapped", isSwapped);
    this.#setOpen(isOpen);
  }

  #remember() {
    this.#stored.write({
      given: this.session.hello?.camera,
      address: this.#address,
      isOpen: !byId("camera").hidden,
      isSwapped: byId("views").classList.contains("swapped"),
    });
  }

  #setOpen(isOpen) {
    byId("camera").hidden = !isOpen;
    setPressed(byId("camera-toggle"), isOpen);
  }

  #choose(isOpen) {
    this.#address = byId("camera-address").value.trim();
    this.#setOpen(isOpen);
    this.#remember();
    this.#start();
  }

  #start() {
    const address = this.#address;
    if (byId("camera").hidden || !this.session.isOpen) return this.#end("");
    if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) {
      return this.#end(/^[a-z]+:\/\/./i.test(address) ? SCHEME : PROMPT);
    }
    this.#end("Connecting to the camera…");
    this.#fetch("img");
  }

  /** The picture before it stays until this one has come. */
  #fetch(tag) {
    const attempt = ++this.#attempt;
    // No controls: full screen or picture-in-picture could cover Stop.
    const video = { autoplay: true, muted: true, playsInline: true, disablePictureInPicture: true };
    const media = make(tag, tag === "img" ? { alt: "Camera", draggable: false } : video);
    const on = (type, act) => media.addEventListener(type, () => attempt === this.#attempt && act());
    const giveUpIn = (wait_ms) => this.#after(wait_ms, () => this.#retry(UNREADABLE));
    this.#media = Object.assign(media, { ariaLabel: "Camera" });
    on(tag === "img" ? "load" : "playing", () => this.#present());
    on("error", () => giveUpIn(RETRY_MS)); // unless the server gives the cause first
    on("waiting", () => media.isConnected && say("The picture has stalled."));
    on("ended", () => this.#retry("The camera's stream has ended."));
    giveUpIn(FIRST_PICTURE_MS);
    const { token, hello } = this.session;
    const query = { token, page: hello.you, attempt, address: this.#address };
    media.src = `/camera?${new URLSearchParams(query)}`;
    if (tag === "video") byId("camera-picture").replaceChildren(media); // or it would not play
  }

  #present() {
    const media = this.#media;
    if (!media.isConnected) byId("camera-picture").replaceChildren(media);
    say("");
    clearTimeout(this.#timer);
    if (media.dataset.kind === "still") this.#after(RETRY_MS, () => this.#fetch("img"));
  }

  #hear({ state, text }) {
    const media = this.#media;
    if (state === "refused") return this.#end(text);
    if (media.localName === "video") return; // it tells its own troubles, as it plays
    if (state === "lost") return this.#retry(text);
    if (state === "stalled") return say(text);
    if (state === "video") {
      media.removeAttribute("src");
      return this.#fetch("video");
    }
    if (state !== "resumed") media.dataset.kind = state;
    if (media.isConnected) this.#present();
  }

  #retry(cause) {
    this.#end(`${cause} Trying again…`);
    this.#after(RETRY_MS, () => this.#fetch("img"));
  }

  /** A frozen picture would pass for a live one, so none is left. */
  #end(message) {
    this.#attempt += 1;
    clearTimeout(this.#timer);
    byId("camera-picture").replaceChildren();
    // Otherwise its stream would go on arriving.
    this.#media?.removeAttribute("src");
    this.#media?.load?.();
    say(message);
  }

  #after(wait_ms, act) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(act, wait_ms);
  }
}

function say(message) {
  Object.assign(byId("camera-message"), { textContent: message, hidden: !message });
}
