// Learns which puzzle a benchmark server's page shows, and hears its first result. It runs in the page's own world.

const KEY = Symbol.for("wend.episode");
const POLL_MS = 10;

/**
 * `start` gives the puzzle, without its answers. `wait` gives the result when there is one, and `peek` gives it or null.
 * @param {{ call: "start" | "wait" | "peek" }} request
 */
export async function referee({ call }) {
  /** @type {any} */
  const page = window;
  if (call !== "start") return call === "wait" ? page[KEY].promise : page[KEY].result;

  const episode = (page[KEY] = { ...Promise.withResolvers(), result: null });
  const fetch = window.fetch;
  // The page goes on to another puzzle only after a result, so the first result is this puzzle's.
  window.fetch = async (...request) => {
    const response = await fetch(...request);
    if (response.ok && new URL(response.url, location.href).pathname.endsWith("/api/check_answer")) {
      const result = await response.clone().json();
      if (result.status !== "continue") episode.resolve((episode.result ??= result));
    }
    return response;
  };
  while (!page.currentPuzzle) await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  const { puzzle_type, puzzle_id, prompt } = page.currentPuzzle;
  return { puzzle_type, puzzle_id: String(puzzle_id), prompt };
}
