// Waiting for the page's own tasks and frames.

/** A frame that is off screen gets no animation frames. */
const FRAME_TIMEOUT = 120;

/** @param {number} ms */
export const elapsed = (ms) => new Promise((done) => setTimeout(done, ms));
export const nextFrame = () => Promise.race([new Promise(requestAnimationFrame), elapsed(FRAME_TIMEOUT)]);
/** Lets every task that is already queued run first, such as a framework's scheduled render. */
export const queueDrained = () =>
  Promise.race([scheduler.postTask(() => {}, { priority: "background" }), elapsed(FRAME_TIMEOUT)]);
