/** @typedef {[name: string, data: any]} StreamEvent */

/** The server writes at least every 10 s, so a silence this long is a dead network. */
export const SILENCE_MS = 25_000;

/** @param {string} route A route beside the bundle, wherever that is served from. */
export const routeUrl = (route) => new URL(route, import.meta.url).href;

/**
 * @param {string} route
 * @param {object} body
 * @param {AbortSignal} [signal]
 */
export const post = (route, body, signal) =>
  fetch(routeUrl(route), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    // Clipping text can leave half a character, which the server would refuse.
    body: JSON.stringify(body, (_, value) => value?.toWellFormed?.() ?? value),
    signal,
  });

/**
 * Read the server's events, wherever the network cuts the bytes.
 * @param {Response} response
 * @param {(event: StreamEvent) => void} handle
 * @param {() => void} [heard] Called whenever bytes come, if only those of a comment.
 */
export const readEvents = async (response, handle, heard) => {
  const reader = /** @type {ReadableStream} */ (response.body).getReader();
  const decoder = new TextDecoder();
  let pending = "";
  for (let read; !(read = await reader.read()).done; ) {
    heard?.();
    const frames = (pending + decoder.decode(read.value, { stream: true })).split("\n\n");
    pending = frames.pop() ?? "";
    for (const frame of frames) {
      const match = /^event: (\w+)\ndata: (.*)/s.exec(frame);
      if (match) handle([match[1], JSON.parse(match[2])]);
    }
  }
};
