import { concatBytes, NO_BYTES } from "../util/bytes";
import { UserError } from "../util/errors";
import { Decompressor } from "./decompress";
import { PiecedBody } from "./sources";
import type { ByteRanges, NetworkRead } from "./types";

/** A body as it crossed the network. Only the sizes of its reads are kept; ranges count in the decompressed body. */
export class WireBody implements ByteRanges {
  coding: string | undefined;
  private count = 0;
  private isRedacted = false;
  private readonly bytes = new PiecedBody(async (index) => (await this.fetchRead(index)).bytes);
  private decompressed: { count: number; bytes: WeakRef<Uint8Array> } | undefined;

  constructor(private readonly fetchRead: (index: number) => Promise<NetworkRead>) {}

  add(length: number, isDecompressed = false): void {
    this.bytes.add(length);
    this.count++;
    this.isRedacted ||= isDecompressed;
  }

  /** Undefined if redaction has broken up the compressed stream. */
  reads(): AsyncIterable<NetworkRead> | undefined {
    return this.isRedacted ? undefined : this.fetchAll();
  }

  async read(offset: number, length: number): Promise<Uint8Array> {
    if (this.coding === undefined) return this.count === 0 ? NO_BYTES : this.bytes.read(offset, length);
    const { count } = this;
    const whole =
      (this.decompressed?.count === count && this.decompressed.bytes.deref()) || (await this.decompress(this.coding));
    this.decompressed = { count, bytes: new WeakRef(whole) };
    return whole.subarray(offset, offset + length);
  }

  private async *fetchAll(): AsyncIterable<NetworkRead> {
    for (let index = 0; index < this.count; index++) yield this.fetchRead(index);
  }

  private async decompress(coding: string): Promise<Uint8Array> {
    const decompressor = new Decompressor(coding);
    const pieces: Uint8Array[] = [];
    try {
      for await (const { bytes, isDecompressed } of this.fetchAll())
        for (const piece of isDecompressed ? [bytes] : decompressor.push(bytes)) pieces.push(piece);
      for (const piece of decompressor.end()) pieces.push(piece);
    } catch (error) {
      // Damage was reported when it was first met.
      if (!(error instanceof UserError) || pieces.length === 0) throw error;
    }
    return concatBytes(pieces);
  }
}
