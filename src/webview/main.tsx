import { mount } from "./app";
import type { StateStore } from "./state";

declare function acquireVsCodeApi(): StateStore & { postMessage(message: unknown): void };

const editor = acquireVsCodeApi();
void mount(document.body, editor, {
  post: (message) => editor.postMessage(message),
  on: (listener) => addEventListener("message", ({ data }) => listener(data)),
});
