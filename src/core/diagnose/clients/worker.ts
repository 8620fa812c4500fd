/** The entry of dist/clients.cjs, the only bundle that holds the libraries. */

import { setImmediate } from "node:timers/promises";
import { parentPort, workerData } from "node:worker_threads";
import { errorText } from "../../protocol/errors";
import { aiSdkClient } from "./ai-sdk";
import { openaiClient } from "./openai";
import type { Client, ClientError, ClientId, Feed, Job, Result } from "./types";

const CLIENTS: Readonly<Record<ClientId, Client>> = { openai: openaiClient, ai: aiSdkClient };

/** How many events the library has been given. The host reads it, even while this thread is stuck. */
const served: Int32Array = workerData;

// The libraries leave promises rejected that no application awaits.
process.on("unhandledRejection", () => {});
parentPort?.on("message", async (job: Job) => parentPort?.postMessage(await run(job)));

async function run({ client, feed }: Job): Promise<Result> {
  let reported: ClientError | undefined;
  const cancel = new AbortController();
  try {
    const serve = async (): Promise<Response> => responseOf(feed, cancel.signal);
    const result = await CLIENTS[client](feed, serve, (error) => {
      reported ??= describe(error, false);
    });
    return { ...result, error: reported };
  } catch (error) {
    return { error: describe(error, true) };
  } finally {
    cancel.abort();
  }
}

function responseOf({ pieces, isCut, status, contentType }: Feed, over: AbortSignal): Response {
  const pull = async (controller: ReadableStreamDefaultController): Promise<void> => {
    // A turn of the event loop lets the library finish with one event before it gets the next.
    await setImmediate(undefined, { signal: over });
    const piece = pieces[Atomics.load(served, 0)];
    if (piece !== undefined) {
      Atomics.add(served, 0, 1);
      controller.enqueue(Buffer.from(piece));
    } else if (isCut) controller.error(new TypeError("terminated"));
    else controller.close();
  };
  const body = [204, 205, 304].includes(status) ? null : new ReadableStream({ pull }, { highWaterMark: 0 });
  return new Response(body, { status, headers: { "content-type": contentType } });
}

function describe(error: unknown, isThrown: boolean): ClientError {
  // Only the AI SDK sets a name; the build keeps the names of classes.
  const name = error instanceof Error ? (error.name === "Error" ? error.constructor.name : error.name) : "error";
  return { name, message: errorText(error ?? ""), event: Atomics.load(served, 0), isThrown };
}
