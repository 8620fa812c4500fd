import { apiOfUrl } from "../../shapes/apis";
import { UserError } from "../../util/errors";
import { baseUrl } from "../endpoint";
import { requesterFor } from "../http";
import { answerError, isLoopback, type LoopbackServer, serveOnLoopback } from "../loopback";
import { forward, forwardedHeaders, type Witness } from "./forward";
import { Journal, type JournalOptions } from "./journal";
import { upstreamPath } from "./route";
import { RecordingWitness } from "./witness";

export interface RecorderOptions extends Omit<JournalOptions, "writer"> {
  /** A base URL, in any form that `send` takes. */
  upstream: string;
  port: number;
  /** Called once the port is ours, so that a failed start leaves no file. */
  openWriter(): JournalOptions["writer"];
}

/** Forwards every route to the one upstream, and records calls to the three APIs. It adds no key of its own. */
export async function startRecorder({ port, openWriter, ...options }: RecorderOptions): Promise<LoopbackServer> {
  const upstream = baseUrl(options.upstream);
  const open = await requesterFor(upstream);
  const underWay = new Set<Witness>();
  let journal: Journal;

  const server = await serveOnLoopback(port, (request, response) => {
    const path = upstreamPath(upstream, request.url as string);
    if (path === undefined) return answerError(response, 400, "A path with . or .. in it is not forwarded.");
    const headers = forwardedHeaders(request);
    const isApiCall = request.method === "POST" && apiOfUrl(path) !== undefined;
    const witness = isApiCall ? new RecordingWitness(upstream.origin + path, headers, journal) : undefined;
    if (witness) {
      underWay.add(witness);
      response.on("close", () => underWay.delete(witness));
    }
    return forward(request, response, { upstream, open, path, headers }, witness);
  });

  try {
    if (isLoopback(upstream.host) && upstream.port === new URL(server.url).port)
      throw new UserError("The recorder cannot be its own upstream. Give it another port.");
    const writer = openWriter();
    journal = new Journal({ ...options, writer });
    return {
      url: server.url,
      async close(): Promise<void> {
        for (const witness of underWay) witness.end({ outcome: "unrecorded", message: "The recorder was stopped." });
        await server.close();
        journal.catchUp();
        writer.close();
      },
    };
  } catch (error) {
    await server.close();
    throw error;
  }
}
