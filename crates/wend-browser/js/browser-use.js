// The calls behind browser-use's state. wend loads this bundle into a document when it first makes one of them.
import { describeElements } from "./element-info.js";
import { indexPage } from "./indexing.js";
import { addCalls } from "./main.js";

/** @satisfies {Calls<"BROWSER_USE">} */
const calls = { describeElements, indexPage };
addCalls(calls);
