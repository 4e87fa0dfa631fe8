// Starts and scores one episode of a MiniWoB++ task, in the page's own world.

const KEY = Symbol.for("wend.episode");
const A_DAY_MS = 86_400_000;

/**
 * `start` gives the instruction. `wait` gives the reward when there is one, and `peek` gives it or null.
 * @param {{ call: "start" | "wait" | "peek", seed: number }} request
 */
export async function referee({ call, seed }) {
  /** @type {any} */
  const page = window;
  if (call !== "start") return call === "wait" ? page[KEY].promise : page[KEY].reward;

  const { core } = page;
  const episode = (page[KEY] = { ...Promise.withResolvers(), reward: null });
  // The first reward counts. A click on the cover that follows it would start another episode.
  const end = core.endEpisode;
  core.endEpisode = (/** @type {unknown[]} */ ...reasons) => {
    end(...reasons);
    episode.resolve((episode.reward ??= page.WOB_RAW_REWARD_GLOBAL));
  };
  for (const id of ["reward-display", "click-canvas"])
    document.getElementById(id)?.style.setProperty("display", "none");
  core.EPISODE_MAX_TIME = A_DAY_MS;
  page.Math.seedrandom(seed);
  core.startEpisodeReal();
  while (!page.WOB_TASK_READY) await new Promise(requestAnimationFrame);
  const instruction = core.getUtterance();
  return instruction.utterance ?? instruction;
}
