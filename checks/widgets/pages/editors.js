import { Editor } from "@tiptap/core";
import StarterKit from "@tiptap/starter-kit";
import Quill from "quill";
import "quill/dist/quill.snow.css";
import { chosen, root, watch } from "./lib/page.js";

root.innerHTML = `<h3 id="label">Comment</h3><div></div>`;
const element = root.lastChild;
const attributes = { role: "textbox", "aria-multiline": "true", "aria-labelledby": "label" };

chosen({
  quill() {
    const quill = new Quill(element, { theme: "snow" });
    for (const [name, value] of Object.entries(attributes)) quill.root.setAttribute(name, value);
    quill.setText("Old text");
    watch(() => quill.getText().trimEnd());
  },
  tiptap() {
    const editor = new Editor({
      element,
      extensions: [StarterKit],
      content: "<p>Old text</p>",
      editorProps: { attributes },
    });
    watch(() => editor.getText({ blockSeparator: "\n" }).trimEnd());
  },
})();
