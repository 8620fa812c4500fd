import { signal } from "@preact/signals";
import { createBirpc } from "birpc";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Host, Panel } from "../core/view/host";

declare function acquireVsCodeApi(): {
  postMessage(message: unknown): void;
  getState(): Record<string, unknown> | undefined;
  setState(state: Record<string, unknown>): void;
};

export const editor = acquireVsCodeApi();

/** Rises whenever the trace has changed, so that every pane asks again. */
const revision = signal(0);

/** The last thing that the editor could not do. */
export const failure = signal<string | undefined>(undefined);

/** Why the latest question of each kind failed. */
export const queryFailures = signal<Partial<Record<keyof Host, string>>>({});

export const host = createBirpc<Host, Panel>(
  { changed: () => void revision.value++ },
  {
    post: (message) => editor.postMessage(message),
    on: (listener) => addEventListener("message", ({ data }) => listener(data)),
    // Some calls wait for the user, as a save dialog does.
    timeout: -1,
  },
);

addEventListener("unhandledrejection", ({ reason }) => {
  failure.value = String(reason);
});

type Answer<Name extends keyof Host> = Awaited<ReturnType<Host[Name]>>;

/**
 * The host's latest answer to a question. One question is out at a time and only the newest waits,
 * so holding a key down or scrubbing never builds a queue. Without arguments, nothing is asked.
 */
export function useHost<Name extends keyof Host>(
  name: Name,
  args: Parameters<Host[Name]> | undefined,
): Answer<Name> | undefined {
  const [answer, setAnswer] = useState<Answer<Name>>();
  const queue = useRef<{ next?: Parameters<Host[Name]>; isBusy: boolean }>({ isBusy: false }).current;
  const drain = async (): Promise<void> => {
    queue.isBusy = true;
    for (let next = queue.next; next; next = queue.next) {
      queue.next = undefined;
      try {
        setAnswer((await host.$call(name, ...(next as never))) as Answer<Name>);
        setQueryFailure(name, undefined);
      } catch (error) {
        // A newer question takes the place of one that a reload of the file overtook.
        if (queue.next) continue;
        setAnswer(undefined);
        setQueryFailure(name, String(error));
      }
    }
    queue.isBusy = false;
  };
  useLayoutEffect(() => {
    queue.next = args;
    if (!queue.isBusy) void drain();
  }, [JSON.stringify(args), revision.value]);
  useLayoutEffect(() => () => setQueryFailure(name, undefined), []);
  return args && answer;
}

function setQueryFailure(name: keyof Host, message: string | undefined): void {
  if (queryFailures.peek()[name] !== message) queryFailures.value = { ...queryFailures.peek(), [name]: message };
}
