// Bundles the page scripts of `js/` into `bundles/`. With `--check`, fails if a bundle is out of date.
import { readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const absWorkingDir = fileURLToPath(new URL("js", import.meta.url));
const SHARED = /wend\.shared\("([\w-]+\.js):(\w+)"\)/g;

/**
 * One bundle, as the source of a function that wend calls with `CHANNEL`. Names are kept, since wend finds two of the
 * probe's in stack traces. The text is ASCII, which the browser carries and compiles in half the bytes.
 * @param {import("esbuild").BuildOptions} options
 * @param {string} [guard] A statement that runs first.
 */
async function bundle(options, guard = "") {
  const common = { absWorkingDir, bundle: true, minifyWhitespace: true };
  const built = await build({ ...common, ...options, format: "esm", write: false, metafile: true });
  const escape = (/** @type {string} */ unit) => "\\u" + unit.charCodeAt(0).toString(16).padStart(4, "0");
  const code = built.outputFiles[0].text.replace(/[\x80-\uffff]/g, escape);
  return { text: `(CHANNEL)=>{"use strict";${guard}\n${code}}\n`, modules: Object.keys(built.metafile.inputs) };
}

/**
 * Stands in for a module of the core, so that a later bundle uses the core's own functions and state.
 * @param {import("esbuild").OnLoadArgs} module
 */
async function sharedModule({ path }) {
  if (/^export let /m.test(readFileSync(path, "utf8"))) throw new Error("Bundles cannot share an exported `let`");
  const { metafile } = await build({ entryPoints: [path], format: "esm", write: false, metafile: true });
  const declare = (/** @type {string} */ name) =>
    `export const ${name} = /* @__PURE__ */ wend.shared("${basename(path)}:${name}");`;
  return { contents: Object.values(metafile.outputs)[0].exports.map(declare).join("\n") };
}

const core = (await bundle({ entryPoints: ["main.js"] })).modules;
/** @type {import("esbuild").Plugin} */
const shareCore = {
  name: "share-core",
  setup: ({ onLoad }) => onLoad({ filter: /./ }, (at) => (core.includes(basename(at.path)) ? sharedModule(at) : null)),
};
/** @type {Record<string, string>} */
const bundles = {};
for (const name of ["extras.js", "browser-use.js"]) {
  bundles[name] = (await bundle({ entryPoints: [name], plugins: [shareCore] })).text;
}

// The core shares just the names that those bundles use.
const used = Object.values(bundles).flatMap((text) => [...text.matchAll(SHARED)]);
const shared = new Map(used.map(([, file, name]) => [`${file}:${name}`, { file, name }]));
const imports = [...shared.values()].map(({ file, name }, at) => `import { ${name} as _${at} } from "./${file}";`);
const entries = [...shared.keys()].map((key, at) => `"${key}": _${at}`);
const contents = `import "./main.js"; ${imports.join("")} const shared = { ${entries} }; wend.shared = (key) => shared[key];`;
const stdin = { contents, resolveDir: absWorkingDir };
bundles["core.js"] = (await bundle({ stdin }, "if(globalThis.wend?.call)return;")).text;
bundles["probe.js"] = (await bundle({ entryPoints: ["probe.js"] })).text;

for (const [name, text] of Object.entries(bundles)) {
  const file = join(absWorkingDir, "../bundles", name);
  if (readFileSync(file, "utf8") === text) continue;
  if (process.argv.includes("--check")) throw new Error(`${file} is out of date. Run npm run bundle`);
  writeFileSync(file, text);
}
