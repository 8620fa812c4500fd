import { readFileSync, writeFileSync } from "node:fs";
import { brotliCompressSync, deflateRawSync, deflateSync, gunzipSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Inspection } from "../../../src/core/inspection";
import { EchoFilter } from "../../../src/core/net/echoes";
import { baseUrl } from "../../../src/core/net/endpoint";
import { requestJson } from "../../../src/core/net/http";
import { send } from "../../../src/core/net/send";
import { findingsOf } from "../../../src/core/rules/findings";
import { LiveTrace } from "../../../src/core/trace/live";
import { TraceWriter } from "../../../src/core/trace/writer";
import { cut, pieceSizes } from "../../support/cut";
import { load } from "../../support/inspect";
import { role, sse, text } from "../../support/streams";
import { ANSWER, BODY, contentOf, KEY, SSE, scratch, serve, storedBytes, trickle } from "./support";

const COMPRESSIONS = [
  ["gzip", gzipSync],
  ["deflate", deflateSync],
  ["deflate", deflateRawSync],
  ["br", brotliCompressSync],
];

async function sent(endpoint, body = BODY, signal = undefined) {
  const inspection = new Inspection();
  const writer = new TraceWriter(scratch());
  await send({ endpoint, body, signal }, new LiveTrace(inspection, writer).nextExchange());
  writer.close();
  const [exchange] = inspection.exchanges;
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
      headers: [["api-key", "azure-secret"]],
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
    expect((await exchange.frames.bytes(1)).toString()).toBe(body);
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
      expect(`${await each.frames.bytes(2)}\n\n`).toBe(sse(text("Grüezi ")));
      expect(await storedBytes(each)).toEqual(bytes);
    }
  });

  it.each([
    ["gzip", "cannot be read to its end"],
    ["zstd", "compressed with zstd"],
  ])("that is no readable %s is kept, and said to be unreadable", async (coding, cause) => {
    const { url } = await serve((response) => response.writeHead(200, { "content-encoding": coding }).end("rubbish"));
    const [exchange] = (await load((await sent({ url })).file)).exchanges;
    expect(exchange.ending.message).toContain(cause);
    expect((await storedBytes(exchange)).toString()).toBe("rubbish");
  });
});

describe("a key that the server quotes", () => {
  const request = { headers: [["Authorization", `Bearer ${KEY}`]] };
  const filtered = (status, headers, pieces) => {
    const reads = [];
    const filter = new EchoFilter(request, { status, headers }, ({ bytes }) => reads.push(bytes));
    for (const bytes of pieces) filter.push({ time: 0, bytes });
    filter.end();
    return reads;
  };

  it("is masked wherever the reads are cut, and nothing else changes", () => {
    const part = fc.constantFrom(KEY, KEY.replace("/", "\\/"), KEY.slice(0, 12), "s", "é", " ");
    fc.assert(
      fc.property(fc.array(part), pieceSizes, fc.constantFrom(200, 401), (parts, sizes, status) => {
        const pieces = cut(Buffer.from(parts.join("")), sizes);
        const reads = filtered(status, [], pieces);
        const masked = parts.map((each) => (each.length >= KEY.length ? "[redacted]" : each)).join("");
        expect(Buffer.concat(reads).toString()).toBe(masked);
        if (!masked.includes("[redacted]")) expect(reads).toEqual(pieces);
      }),
    );
  });

  it("is masked inside a compressed error", () => {
    const reads = filtered(401, [["Content-Encoding", "gzip"]], cut(gzipSync(`Bad key ${KEY}.`), [5]));
    expect(gunzipSync(Buffer.concat(reads)).toString()).toBe("Bad key [redacted].");
  });

  it("ends the storing of a compressed answer", async () => {
    const { url } = await serve((response) =>
      response.writeHead(200, { "content-encoding": "gzip", "x-echo": KEY }).end(gzipSync(sse(text(KEY)))),
    );
    const { exchange, file } = await sent({ url, key: KEY });
    expect(exchange.ending.message).toContain("quotes a credential");
    expect(await storedBytes(exchange)).toHaveLength(0);
    expect(file).not.toContain(KEY);
  });
});
