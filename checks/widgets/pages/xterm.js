import { Terminal } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import { report, root } from "./lib/page.js";

root.innerHTML = "<h3>Terminal input</h3><div></div>";
const terminal = new Terminal({ rows: 10 });
terminal.open(root.lastChild);
terminal.write("$ ");

// A shell that only echoes. Like a real one, it takes no text from escape sequences and control keys.
const shell = { ran: [], line: "" };
report(shell);
terminal.onData((data) => {
  // eslint-disable-next-line no-control-regex -- An escape sequence begins with a control character.
  for (const key of data.replace(/\x1b[[O][\d;]*[~A-Za-z]/g, "")) {
    if (key === "\r") {
      shell.ran.push(shell.line);
      shell.line = "";
      terminal.write("\r\n$ ");
    } else if (key === "\x7f") {
      if (shell.line) terminal.write("\b \b");
      shell.line = shell.line.slice(0, -1);
    } else if (key >= " ") {
      shell.line += key;
      terminal.write(key);
    }
  }
  report(shell);
});
