import { readFileSync, writeFileSync } from "node:fs";
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { baseUrl } from "../../../src/core/endpoint/endpoint";
import { Inspection } from "../../../src/core/inspection";
import { findingsOf } from "../../../src/core/rules/findings";
import { LiveTrace } from "../../../src/core/trace/live";
import { decodeUtf8 } from "../../../src/core/util/bytes";
import { requestJson } from "../../../src/node/http";
import { send } from "../../../src/node/send";
import { TraceWriter } from "../../../src/node/trace-writer";
import { cut } from "../../support/cut";
import { allExchanges, load } from "../../support/inspect";
import { role, sse, text } from "../../support/streams";
import { storeAsZstd } from "../../support/zstd";
import { ANSWER, BODY, contentOf, KEY, SSE, scratch, serve, storedBytes, trickle } from "./support";

const COMPRESSIONS = [
  ["gzip", gzipSync],
  ["deflate", deflateSync],
  ["deflate", deflateRawSync],
  ["br", brotliCompressSync],
  ["zstd", storeAsZstd],
];

async function sent(endpoint, body = BODY, signal = undefined) {
  const inspection = new Inspection();
  const writer = new TraceWriter(scratch());
  await send({ endpoint, body, signal }, new LiveTrace(inspection, { writer }));
  writer.close();
  const [exchange] = await allExchanges(inspection.store);
  const said = findingsOf(exchange).map(({ message }) => message);
  return { exchange, said: said.join("\n"), file: readFileSync(writer.path, "utf8") };
}

describe("base URLs", () => {
  it.each([
    ["localhost:8000", "http://localhost:8000/v1"],
    [" http://localhost:8000/ ", "http://localhost:8000/v1"],
    ["http://localhost:8000/v1/", "http://localhost:8000/v1"],
    ["http://localhost:8000/v1/chat/completions", "http://localhost:8000/v1"],
    ["api.example.com/openai/v1", "https://api.example.com/openai/v1"],
    ["http://[::1]:8000/v1/responses?api-version=1#top", "http://[::1]:8000/v1?api-version=1"],
  ])("reads %j", (given, base) => expect(baseUrl(given).href).toBe(base));

  it("refuses other schemes without echoing a password", () => {
    expect(() => baseUrl("ftp://me:hunter2@example.com")).toThrow(/^(?!.*hunter2).*not an HTTP address/);
  });
});

describe("send", () => {
  it.each([
    ['{ "messages" : [],\n"seed": 12345678901234567890 }', "/v1/chat/completions"],
    ['{"input":"é"}', "/v1/responses"],
    ['{"prompt":"a"}', "/v1/completions"],
  ])("sends %j as written to %s", async (body, path) => {
    const { origin, seen } = await serve();
    await sent({ url: origin }, body);
    expect([seen[0].url, seen[0].body.toString(), seen[0].headers.authorization]).toEqual([path, body, undefined]);
  });

  it("sends an endpoint's key, headers and query, and stores no credential", async () => {
    const { url, seen } = await serve();
    const endpoint = {
      url,
      key: KEY,
      headers: [
        ["api-key", "azure-secret"],
        ["X-Door", "unusual-secret"],
      ],
      query: Object.entries({ "api-version": "2025-01-01", key: "query-secret" }),
    };
    const { file } = await sent(endpoint);
    await requestJson(endpoint, "/props");
    expect(seen.map(({ url, headers }) => [url, headers.authorization, headers["api-key"]])).toEqual([
      ["/v1/chat/completions?api-version=2025-01-01&key=query-secret", `Bearer ${KEY}`, "azure-secret"],
      ["/props?api-version=2025-01-01&key=query-secret", `Bearer ${KEY}`, "azure-secret"],
    ]);
    expect(file).not.toMatch(/sk-test|-secret/);
  });

  it("sends a request once, though the server drops the connection", async () => {
    const { url, seen } = await serve((response, { method, socket }) =>
      method === "GET" ? response.end("{}") : socket.destroy(),
    );
    await requestJson({ url }, "models");
    expect((await sent({ url })).said).toContain("closed the connection");
    expect(seen.map(({ method }) => method)).toEqual(["GET", "POST"]);
  });

  it("refuses a key that would add a header", async () => {
    const { url, seen } = await serve();
    await expect(sent({ url, key: "a\r\nx-other: b" })).rejects.toThrow("line break");
    expect(seen).toEqual([]);
  });

  it("names a refused connection", async () => {
    const { url, close } = await serve();
    close();
    expect((await sent({ url })).said).toContain("refused the connection");
  });

  it.each([
    [401, '{"error":{"message":"no"}}', "wants an API key"],
    [404, "Not Found", "no such route"],
    [502, "<html><title>Bad Gateway</title></html>", "HTML"],
  ])("explains a %i and keeps its body", async (status, body, cause) => {
    const { exchange, said } = await sent(await serve((response) => response.writeHead(status).end(body)));
    expect(said).toContain(cause);
    expect(decodeUtf8(await exchange.frames.bytes(1))).toBe(body);
  });

  it("does not follow a redirect", async () => {
    const target = await serve();
    const { url } = await serve((response) => response.writeHead(307, { location: target.url }).end());
    expect((await sent({ url, key: KEY })).said).toContain("redirects to");
    expect(target.seen).toEqual([]);
  });

  it("keeps all that came before a cut", async () => {
    const { url } = await serve(async (response) => {
      await trickle(response, [sse(role(), text("Half"))]);
      response.socket.end();
    });
    const { exchange, said } = await sent({ url });
    expect(contentOf(exchange)).toBe("Half");
    expect(said).toContain("The connection was cut after");
  });

  it("can be cancelled", async () => {
    const cancel = new AbortController();
    const { url } = await serve(() => cancel.abort());
    expect((await sent({ url }, BODY, cancel.signal)).exchange.ending.outcome).toBe("cancelled");
  });

  it("never overwrites a file", () => {
    const path = scratch();
    writeFileSync(path, "mine");
    expect(() => new TraceWriter(path)).toThrow("exists already");
    expect(readFileSync(path, "utf8")).toBe("mine");
  });
});

describe("a compressed answer", () => {
  it.each(COMPRESSIONS)("in %s is stored as it came, and read live and from the file", async (coding, compress) => {
    const bytes = compress(ANSWER);
    const { url } = await serve(async (response) => {
      await trickle(response.writeHead(200, { ...SSE, "content-encoding": coding }), cut(bytes, [1, 9]));
      response.end();
    });
    const { exchange, file } = await sent({ url, key: KEY });
    for (const each of [exchange, ...(await load(file)).exchanges]) {
      expect([contentOf(each), findingsOf(each)]).toEqual(["Grüezi 🌍.", []]);
      expect(`${decodeUtf8(await each.frames.bytes(2))}\n\n`).toBe(sse(text("Grüezi ")));
      expect(await storedBytes(each)).toEqual(bytes);
    }
  });

  it.each([
    ["gzip", "cannot be read to its end"],
    ["zstd", "cannot be read to its end"],
    ["gzip, compress", "compressed with compress"],
  ])("that is no readable %s is kept, and said to be unreadable", async (coding, cause) => {
    const { url } = await serve((response) => response.writeHead(200, { "content-encoding": coding }).end("rubbish"));
    const [exchange] = (await load((await sent({ url })).file)).exchanges;
    expect(exchange.ending.message).toContain(cause);
    expect((await storedBytes(exchange)).toString()).toBe("rubbish");
  });
});
