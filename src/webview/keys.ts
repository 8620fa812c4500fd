import { useLayoutEffect } from "preact/hooks";
import type { Stepper } from "./stepper";
import { toUnlikelyToken } from "./stream/token-selection";

const PAGE_ROWS = 20;

const ACTIONS = new Map<string, (stepper: Stepper) => void>([
  ["ArrowLeft", (stepper) => stepper.move(-1)],
  ["ArrowUp", (stepper) => stepper.move(-1)],
  ["ArrowRight", (stepper) => stepper.move(1)],
  ["ArrowDown", (stepper) => stepper.move(1)],
  ["PageUp", (stepper) => stepper.move(-PAGE_ROWS)],
  ["PageDown", (stepper) => stepper.move(PAGE_ROWS)],
  ["Home", (stepper) => stepper.seek(1)],
  ["End", (stepper) => stepper.seek(Number.POSITIVE_INFINITY)],
  [" ", (stepper) => stepper.togglePlay()],
  ["n", (stepper) => stepper.toFinding(1)],
  ["p", (stepper) => stepper.toFinding(-1)],
  ["u", (stepper) => toUnlikelyToken(stepper, 1)],
  ["U", (stepper) => toUnlikelyToken(stepper, -1)],
  ["/", () => document.querySelector<HTMLElement>(".events input")?.focus()],
]);

/** Stepping keys work wherever the focus is, except in a control that has its own use for them. */
export function useSteppingKeys(stepper: Stepper): void {
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const { key, target, altKey, ctrlKey, metaKey } = event;
      const isIn = (selector: string): boolean => target instanceof Element && target.closest(selector) !== null;
      const action = ACTIONS.get(key);
      if (!action || altKey || ctrlKey || metaKey || event.defaultPrevented) return;
      const leavesFilter = isIn(".events input") && (key === "ArrowUp" || key === "ArrowDown");
      // Space plays even after a click on one of the playback buttons. Enter still presses them.
      const pressesButton = key === " " && isIn("button, summary") && !isIn(".transport .icon-button");
      if ((isIn("input, select, textarea, [role=dialog]") && !leavesFilter) || pressesButton) return;
      event.preventDefault();
      action(stepper);
    };
    document.addEventListener("keydown", onKey);
    return () => document.removeEventListener("keydown", onKey);
  });
}
