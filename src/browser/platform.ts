import { deflateSync, Gunzip, Inflate, inflateSync, Unzlib } from "fflate";
import type { Platform } from "../core/platform";
import { decodeStrictUtf8, NO_BYTES } from "../core/util/bytes";
import { UserError } from "../core/util/errors";

const INFLATERS = { gzip: Gunzip, deflate: Unzlib, "raw deflate": Inflate };

export const platform: Platform = {
  createInflater(format, _maxBytes, onData) {
    if (format === "br")
      throw new UserError(
        "This page cannot read a Brotli-compressed body. Open this trace in the editor or on the command line.",
      );
    // The caller counts the output against its limit.
    const inflater = new INFLATERS[format]((bytes) => onData(bytes));
    return { write: (bytes) => inflater.push(bytes.slice()), end: () => inflater.push(NO_BYTES, true) };
  },
  compressBlock: (bytes) => deflateSync(bytes, { level: 1 }),
  decompressBlock: (bytes) => inflateSync(bytes),
  // Nothing can interrupt a regular expression in a page, so one that may take long is listed as not checked.
  testPattern: () => undefined,
  isUtf8: (bytes) => decodeStrictUtf8(bytes) !== undefined,

  async yieldToEventLoop() {
    // A timer would be slowed to one a second in a background tab.
    const { port1, port2 } = new MessageChannel();
    await new Promise((resolve) => {
      port1.onmessage = resolve;
      port2.postMessage(0);
    });
    port1.close();
  },
};
