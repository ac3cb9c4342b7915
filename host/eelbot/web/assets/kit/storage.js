// Settings that survive a reload. If the browser forbids storage, the page works without it.

/** A secret is kept only for as long as the tab. */
export function stored(key, { isSecret = false } = {}) {
  const attempt = (use) => {
    try {
      return use(isSecret ? sessionStorage : localStorage);
    } catch {
      return null;
    }
  };
  return {
    read: () => attempt((store) => JSON.parse(store.getItem(`eel.${key}`))),
    write: (value) => attempt((store) => store.setItem(`eel.${key}`, JSON.stringify(value))),
  };
}
