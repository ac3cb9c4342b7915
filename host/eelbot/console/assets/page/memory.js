// What the page keeps across a reload. A browser may forbid that, and the page must still fly.

/** A secret is kept only for as long as the tab. */
export function memory(key, { isSecret = false } = {}) {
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
