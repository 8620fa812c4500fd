import { UserError } from "../util/errors";
import { decoderFor } from "./decoder";
import { PiecedBody } from "./sources";
import type { ByteRanges, Header, NetworkRead } from "./types";

export type ReadFetcher = (index: number) => NetworkRead | Promise<NetworkRead>;

/** A body as it crossed the network. Only the sizes of its reads are kept; ranges count in the decoded body. */
export class WireBody implements ByteRanges {
  headers: readonly Header[] = [];
  private count = 0;
  private readonly bytes = new PiecedBody(async (index) => (await this.fetchRead(index)).bytes);
  private decoded: { count: number; bytes: WeakRef<Buffer> } | undefined;

  constructor(private readonly fetchRead: ReadFetcher) {}

  add(length: number): void {
    this.bytes.add(length);
    this.count++;
  }

  async *reads(): AsyncIterable<NetworkRead> {
    for (let index = 0; index < this.count; index++) yield this.fetchRead(index);
  }

  async read(offset: number, length: number): Promise<Buffer> {
    const decode = decoderFor(this.headers);
    if (!decode) return this.count === 0 ? Buffer.alloc(0) : this.bytes.read(offset, length);
    let whole = this.decoded?.count === this.count ? this.decoded.bytes.deref() : undefined;
    if (!whole) {
      const pieces: Buffer[] = [];
      for await (const { bytes } of this.reads()) {
        try {
          pieces.push(decode(bytes));
        } catch (error) {
          // The damage was reported when it was first met.
          if (error instanceof UserError) break;
          throw error;
        }
      }
      whole = Buffer.concat(pieces);
      this.decoded = { count: pieces.length, bytes: new WeakRef(whole) };
    }
    return whole.subarray(offset, offset + length);
  }
}
