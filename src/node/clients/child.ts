/** The entry of dist/clients.cjs, the only bundle that holds the libraries. It runs as a child process. */

import { setImmediate } from "node:timers/promises";
import { errorText } from "../../core/apis/errors";
import { SDKS } from "../../core/apis/sdks";
import type { Client, ClientError, ClientResult, Feed, Job, Reply } from "../../core/diagnose/clients/types";

// The libraries leave promises rejected that no application awaits.
process.on("unhandledRejection", () => {});
process.on("message", async (job: Job) => reply(await run(job)));

function reply(message: Reply): Promise<unknown> {
  return new Promise((resolve) => process.send?.(message, resolve));
}

async function run({ client, feed }: Job): Promise<ClientResult> {
  const server = new FeedServer(feed);
  let reported: ClientError | undefined;
  try {
    const read = SDKS[feed.api]?.[client] as Client;
    const result = await read(feed, server.fetch, (error) => {
      reported ??= { ...describe(error), event: server.served, isThrown: false };
    });
    return { ...result, error: reported };
  } catch (error) {
    return { error: { ...describe(error), event: server.served, isThrown: true } };
  } finally {
    server.isClosed = true;
  }
}

/** Replaces the network, and delivers one event at a time. */
class FeedServer {
  served = 0;
  /** A library may go on reading after it has thrown. */
  isClosed = false;

  constructor(private readonly feed: Feed) {}

  readonly fetch = async (): Promise<Response> => {
    const { status, contentType } = this.feed;
    const body = new ReadableStream({ pull: (controller) => this.pull(controller) }, { highWaterMark: 0 });
    return new Response([204, 205, 304].includes(status) ? null : body, {
      status,
      headers: { "content-type": contentType },
    });
  };

  private async pull(controller: ReadableStreamDefaultController): Promise<void> {
    // A turn of the event loop lets the library finish with one event before it gets the next.
    await setImmediate();
    const piece = this.isClosed ? undefined : this.feed.pieces[this.served];
    if (piece !== undefined) {
      await reply(++this.served);
      controller.enqueue(Buffer.from(piece));
    } else if (this.feed.isTruncated) controller.error(new TypeError("terminated"));
    else controller.close();
  }
}

function describe(error: unknown): Pick<ClientError, "name" | "message"> {
  if (!(error instanceof Error)) return { name: "an error", message: errorText(error ?? "") };
  // Only the AI SDK sets a name; the build keeps the names of classes.
  const name = error.name === "Error" ? error.constructor.name : error.name;
  return { name, message: errorText(error.message || "(no message)") };
}
