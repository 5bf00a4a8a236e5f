// Under `quoth serve --watch`: reload the page once a build has replaced it.
// It polls, since a held connection for each tab would use up the few that a browser allows.

const POLL_MS = 250;
const WAS_MODAL = "quoth-preview";

const { searchParams } = new URL(import.meta.url);
const releaseUrl = new URL("preview", import.meta.url);

/** @param {string} state */
const isPanel = (state) =>
  Boolean(document.querySelector("quoth-chat")?.shadowRoot?.querySelector(`dialog${state}`));

const reload = () => {
  try {
    // Beside the page, the panel comes back by itself. Over it, it waits for a click.
    if (isPanel(":modal")) sessionStorage[WAS_MODAL] = "1";
  } catch {}
  location.reload();
};

const poll = async () => {
  // A reload would cut off an answer that is being written.
  if (!document.hidden && !isPanel(".busy")) {
    try {
      const response = await fetch(releaseUrl);
      // The server was started again, without --watch.
      if (response.status == 404) return;
      if (response.ok && (await response.text()) != searchParams.get("release")) return reload();
    } catch {
      // The server is stopped, and may come back.
    }
  }
  setTimeout(poll, POLL_MS);
};

try {
  if (sessionStorage[WAS_MODAL]) {
    delete sessionStorage[WAS_MODAL];
    /** @type {HTMLElement | null} */ (document.querySelector("a[data-quoth]"))?.click();
  }
} catch {}
poll();
