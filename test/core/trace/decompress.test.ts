import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, it } from "vitest";
import { Decompressor } from "../../../src/core/trace/decompress";
import { UserError } from "../../../src/core/util/errors";
import { cut, pieceSizes } from "../../support/cut";
import { inspect } from "../../support/inspect";
import { chat, finish, text } from "../../support/streams";
import { storeAsZstd } from "../../support/zstd";

const decompress = (coding, pieces, output = []) => {
  const decompressor = new Decompressor(coding);
  for (const piece of pieces) for (const bytes of decompressor.push(piece)) output.push(bytes);
  return String(Buffer.concat([...output, ...decompressor.end()]));
};

it.each([
  ["gzip", gzipSync],
  ["deflate", deflateSync],
  ["deflate", deflateRawSync],
  ["br", brotliCompressSync],
  ["zstd", storeAsZstd],
  ["zstd", (text) => Buffer.concat([storeAsZstd(text.slice(0, 1)), storeAsZstd(text.slice(1))])],
])("reads %s wherever it is cut", (coding, compress) => {
  fc.assert(
    fc.property(fc.string({ minLength: 2, maxLength: 600, size: "max" }), pieceSizes, (text, sizes) => {
      expect(decompress(coding, cut(compress(text), sizes))).toBe(text);
    }),
  );
});

it("gives all the data before a wrong checksum", () => {
  const bytes = gzipSync("All of it.");
  bytes[bytes.length - 6] ^= 1;
  const output = [];
  expect(() => decompress("gzip", [bytes], output)).toThrow(UserError);
  expect(String(Buffer.concat(output))).toBe("All of it.");
});

it("reads a zstd file that starts with a skippable frame, as pzstd writes it", async () => {
  const skippable = Buffer.from([0x50, 0x2a, 0x4d, 0x18, 4, 0, 0, 0, 1, 2, 3, 4]);
  const report = await inspect(Buffer.concat([skippable, storeAsZstd(chat(text("Hi"), finish("stop")))]));
  expect(report.exchanges[0].choices[0].content).toBe("Hi");
});
