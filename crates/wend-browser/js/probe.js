// The only script in the page's own world. It tells the isolated world what cannot be seen from there: which
// elements have listeners or shadow roots, when a file is read, whether a timer that the action began is still to fire,
// and whether the page may do something on its next frame.
// A page can fool it, so what it says is a hint for seeing and waiting, never a ground for the policy.
// The probe also tells what a page writes to the clipboard.
// The probe keeps its own copies of the built-ins that it uses, and leaves no global behind.
{
  const { apply, getOwnPropertyDescriptor, defineProperty } = Reflect;
  const { addEventListener, dispatchEvent } = EventTarget.prototype;
  const { toString } = Function.prototype;
  const [Hint, Signal, Told, now] = [FocusEvent, Event, CustomEvent, Date.now];
  // Unlike the window, `performance` keeps its listeners through `document.open()`.
  const bus = performance;

  /**
   * Lets `before` see, and change, the arguments of a function that still looks native.
   * @param {any} holder
   * @param {string} name
   * @param {"value" | "set"} part
   * @param {(self: any, args: any[]) => ((result: any) => void) | void} before
   */
  const wrap = (holder, name, part, before) => {
    const descriptor = getOwnPropertyDescriptor(holder, name);
    if (!descriptor?.[part]) return;
    descriptor[part] = new Proxy(descriptor[part], {
      apply(target, self, args) {
        const after = before(self, args);
        const result = apply(target, self, args);
        if (after) after(result);
        return result;
      },
    });
    defineProperty(holder, name, descriptor);
  };

  /**
   * The bits are those of `probe-hints.js`.
   * @type {Record<string, number>}
   */
  const BITS = Object.assign(Object.create(null), {
    click: 1,
    dblclick: 1,
    mousedown: 129,
    mouseup: 129,
    pointerdown: 129,
    pointerup: 129,
    contextmenu: 1,
    keydown: 2,
    keyup: 2,
    keypress: 2,
    input: 4,
    beforeinput: 4,
    change: 260,
    focus: 4,
    focusin: 4,
    blur: 260,
    focusout: 260,
    drop: 8,
    dragover: 8,
    wheel: 16,
  });
  const [SHADOW_HOST, FILE_READ] = [32, 64];

  /** @type {(target: EventTarget | undefined, bit: number) => void} */
  const hint = (target, bit) => {
    apply(dispatchEvent, bus, [new Hint(CHANNEL + "hint", { relatedTarget: target ?? window, detail: bit })]);
  };

  /** The events that are sent as a frame is drawn, and the answers of another thread, which one frame is enough for. */
  const LATE_EVENTS = [
    "scroll",
    "scrollend",
    "resize",
    "animationstart",
    "animationend",
    "transitionend",
    "message",
    "mouseover",
    "pointerover",
  ];
  const isLate = Object.assign(Object.create(null), Object.fromEntries(LATE_EVENTS.map((type) => [type, true])));
  /** Of a document that was there before the probe, nothing is known. */
  let heedsFrames = document.readyState !== "loading";
  const heed = () => void (heedsFrames = true);

  wrap(EventTarget.prototype, "addEventListener", "value", (self, args) => {
    if (typeof args[0] !== "string" || !args[1]) return;
    if (isLate[args[0]]) heed();
    if (BITS[args[0]]) return () => hint(self, BITS[args[0]]);
  });
  for (const holder of [HTMLElement.prototype, SVGElement.prototype, Document.prototype, window]) {
    for (const type in BITS)
      wrap(holder, "on" + type, "set", (self, args) => args[0] && (() => hint(self, BITS[type])));
    for (const type of LATE_EVENTS) wrap(holder, "on" + type, "set", heed);
  }
  for (const holder of [ResizeObserver, IntersectionObserver]) wrap(holder.prototype, "observe", "value", heed);
  for (const holder of [Worker, MessagePort]) wrap(holder.prototype, "postMessage", "value", heed);
  wrap(WebSocket.prototype, "send", "value", heed);
  wrap(IDBFactory.prototype, "open", "value", heed);
  wrap(Document.prototype, "startViewTransition", "value", heed);
  for (const name of ["requestAnimationFrame", "requestIdleCallback"]) wrap(window, name, "value", heed);
  wrap(Element.prototype, "attachShadow", "value", (self) => () => hint(self, SHADOW_HOST));

  const ChosenFile = File;
  /** @param {unknown[]} values */
  const noteRead = (values) => {
    for (let at = 0; at < values.length; at++) if (values[at] instanceof ChosenFile) hint(undefined, FILE_READ);
    heed();
  };
  for (const name of ["text", "arrayBuffer", "bytes", "stream", "slice"])
    wrap(Blob.prototype, name, "value", (self) => noteRead([self]));
  for (const name of ["readAsText", "readAsDataURL", "readAsArrayBuffer", "readAsBinaryString"])
    wrap(FileReader.prototype, name, "value", (_, args) => noteRead(args));
  wrap(URL, "createObjectURL", "value", (_, args) => noteRead(args));
  wrap(window, "createImageBitmap", "value", (_, args) => noteRead(args));
  wrap(FormData.prototype, "append", "value", (_, args) => noteRead(args));

  // CDP can give files to an input, but can only cancel the picker of `showOpenFilePicker`. So an input stands in for it.
  const picker = getOwnPropertyDescriptor(window, "showOpenFilePicker");
  if (picker) {
    /** @param {File} file */
    const handleOf = (file) =>
      Object.create(FileSystemFileHandle.prototype, {
        kind: { value: "file" },
        name: { value: file.name },
        getFile: { value: async () => file },
        queryPermission: { value: async ({ mode = "read" } = {}) => (mode === "read" ? "granted" : "denied") },
        requestPermission: { value: async ({ mode = "read" } = {}) => (mode === "read" ? "granted" : "denied") },
      });
    const pick = ({ multiple = false } = {}) =>
      new Promise((resolve, reject) => {
        const input = Object.assign(document.createElement("input"), { type: "file", multiple });
        input.onchange = () => resolve([...(input.files ?? [])].map(handleOf));
        input.oncancel = () => reject(new DOMException("No file was chosen.", "AbortError"));
        input.showPicker();
      });
    picker.value = new Proxy(picker.value, { apply: (_target, _self, args) => pick(args[0]) });
    defineProperty(window, "showOpenFilePicker", picker);
  }

  // The browser never tells of the end of a `no-store` body that nobody reads, so wend must know which are read.
  for (const name of ["json", "text", "arrayBuffer", "blob", "bytes"]) {
    wrap(Response.prototype, name, "value", (self) => () => {
      if (self instanceof Response && self.headers.get("cache-control")?.includes("no-store"))
        apply(dispatchEvent, bus, [new Told(CHANNEL + "reading", { detail: self.url })]);
    });
  }

  // What a copy button writes goes to the session's own clipboard too. Only a secure page has this interface.
  if (window.Clipboard) {
    const { stringify } = JSON;
    /** @param {Record<string, string>} data */
    const copied = (data) =>
      void apply(dispatchEvent, bus, [new Told(CHANNEL + "copied", { detail: stringify(data) })]);
    /** @param {ClipboardItem} item */
    const copiedItem = async (item) => {
      const data = /** @type {Record<string, string>} */ ({});
      for (const type of item.types) if (type.startsWith("text/")) data[type] = await (await item.getType(type)).text();
      copied(data);
    };
    wrap(Clipboard.prototype, "writeText", "value", (_, args) => copied({ "text/plain": `${args[0]}` }));
    wrap(Clipboard.prototype, "write", "value", (_, args) => void copiedItem(args[0]?.[0]).catch(() => {}));
  }

  const LOADING_LIMIT = 100;
  /** Timers up to this long hold the reply; none does while it is 0. A new document is loading, and waits briefly. */
  let limit = LOADING_LIMIT;
  /** @type {Record<number, boolean>} */
  let pending = {};
  let count = 0;
  let inBackground = false;
  /** How often each kind of timer has fired for this action, and how often on its own. */
  let firesForAction = /** @type {Record<string, { times: number, at: number }>} */ ({});
  const firesAlone = { ...firesForAction };

  /**
   * A longer timer that input began, such as a debounce, is deferred: it holds no reply, and wend waits for it before
   * it reads or leaves the page. The causes are those of `probe-hints.js`.
   * @typedef {{ cause: number, kind: string, depth: number, action: number }} Deferred
   */
  const [MAX_DEFERRED_MS, MAX_LOAD_MS, MAX_DEFERRED_DEPTH] = [5000, 1000, 4];
  const [BY_EDIT, BY_LOAD] = [2, 3];
  /** @type {Record<number, Deferred>} */
  const deferred = Object.create(null);
  let cause = BY_LOAD;
  /** How many actions this document has been readied for. */
  let actions = 0;
  /** A timer that is begun after a request has left follows from its answer, as the end of a toast does. */
  let hasSent = false;
  /** @type {Deferred | undefined} */
  let firing;
  const noteSent = () => void (hasSent ||= !inBackground && cause !== BY_LOAD);
  wrap(window, "fetch", "value", noteSent);
  for (const holder of [XMLHttpRequest, WebSocket]) wrap(holder.prototype, "send", "value", noteSent);

  wrap(WebSocket.prototype, "send", "value", (self) => {
    if (inBackground && self?.readyState === 1) apply(dispatchEvent, bus, [new Signal(CHANNEL + "clock")]);
  });

  /** @type {(kind: string, delay: number, isInterval: boolean, byInput: boolean) => Deferred | undefined} */
  const defer = (kind, delay, isInterval, byInput) => {
    const own = firing?.cause ?? (byInput || (!hasSent && !inBackground) ? cause : 0);
    const depth = (firing?.depth ?? 0) + 1;
    const isClock = firing?.kind === kind || (isInterval && own !== BY_EDIT);
    const isShort = own === BY_LOAD ? delay <= MAX_LOAD_MS && depth === 1 : delay <= MAX_DEFERRED_MS;
    const action = firing?.action ?? actions;
    return own && isShort && depth <= MAX_DEFERRED_DEPTH && !isClock ? { cause: own, kind, depth, action } : undefined;
  };

  /** @param {number} id */
  const release = (id) => {
    const isLast = pending[id] ? --count === 0 : id in deferred;
    delete pending[id];
    delete deferred[id];
    if (isLast) apply(dispatchEvent, bus, [new Signal(CHANNEL + "idle")]);
  };

  /**
   * A timer that keeps coming back is a clock or a poll.
   * @type {(kind: string, delay: number) => boolean}
   */
  const repeats = (kind, delay) => {
    const fires = firesForAction[kind]?.times > 1 ? firesForAction[kind] : firesAlone[kind];
    return fires?.times > 1 && fires.times * (delay + 4) >= 200 && now() - fires.at < 2000;
  };

  /**
   * Runs a timer that the action did not begin. `network.rs` knows requests made from here by this name in their stack.
   * @type {(callback: Function, self: unknown, args: unknown[]) => unknown}
   */
  const wendBackground = (callback, self, args) => {
    inBackground = true;
    try {
      return apply(callback, self, args);
    } finally {
      inBackground = false;
    }
  };

  /**
   * Runs a timer that an action before the latest began. `network.rs` knows this name too.
   * @type {(callback: Function, self: unknown, args: unknown[]) => unknown}
   */
  const wendEarlier = (callback, self, args) => apply(callback, self, args);

  /** An interval as short as a frame drives an animation, and holds the reply until it is cleared or has run this long. */
  const [FRAME_MS, MAX_ANIMATION_MS] = [20, 700];

  /** @type {(isInterval: boolean) => (self: unknown, args: any[]) => ((id: number) => void) | void} */
  const schedule = (isInterval) => (_, args) => {
    const callback = args[0];
    if (typeof callback !== "function") return;
    const delay = (typeof args[1] !== "object" && +args[1]) || 0;
    const kind = delay > 1000 ? "long" : `${delay | 0} ${apply(toString, callback, []).length}`;
    const byInput = window.event instanceof UIEvent && window.event.isTrusted;
    const holds = limit > 0 && delay <= limit && (byInput || (!inBackground && !repeats(kind, delay)));
    const holdsUntil = isInterval && limit > LOADING_LIMIT && delay <= FRAME_MS ? now() + MAX_ANIMATION_MS : 0;
    const later =
      !holds && (firing || delay > limit) ? defer(`${delay | 0} ${kind}`, delay, isInterval, byInput) : undefined;
    let id = 0;
    args[0] = function (/** @type {unknown[]} */ ...rest) {
      if (id in deferred) {
        firing = deferred[id];
        try {
          if (firing.cause === BY_LOAD) return wendBackground(callback, this, rest);
          return firing.action < actions ? wendEarlier(callback, this, rest) : apply(callback, this, rest);
        } finally {
          firing = undefined;
          release(id);
        }
      }
      const caused = pending[id];
      const fires = caused ? firesForAction : firesAlone;
      const earlier = now() - fires[kind]?.at < delay + 2000 ? fires[kind].times : 0;
      fires[kind] = { times: earlier + 1, at: now() };
      if (!caused) return wendBackground(callback, this, rest);
      if (now() >= holdsUntil) release(id);
      return apply(callback, this, rest);
    };
    return (result) => {
      id = result;
      if (later) deferred[id] = later;
      if (!holds) return;
      pending[id] = true;
      count++;
    };
  };
  for (const name of ["setTimeout", "setInterval"]) wrap(window, name, "value", schedule(name === "setInterval"));
  for (const name of ["clearTimeout", "clearInterval"])
    wrap(window, name, "value", (_, args) => (typeof args[0] === "number" ? release(args[0]) : undefined));

  /** @type {(name: string, listener: (event: UIEvent) => void) => void} */
  const answer = (name, listener) => apply(addEventListener, bus, [CHANNEL + name, listener]);
  answer("limit", (event) => {
    limit = event.detail;
    if (limit > 0) actions++;
    pending = {};
    count = 0;
    firesForAction = {};
  });
  answer("defer", (event) => ([cause, hasSent] = [event.detail, false]));
  answer("deferred", (event) => {
    for (const id in deferred) if (deferred[id].cause === event.detail) event.preventDefault();
  });
  answer("busy", (event) => count > 0 && event.preventDefault());
  answer("still", (event) => !heedsFrames && event.preventDefault());
}
