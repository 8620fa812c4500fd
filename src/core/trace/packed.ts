import { platform } from "#platform";
import { concatBytes, encodeUtf8 } from "../util/bytes";
import { PiecedBody } from "./sources";
import type { ByteRanges } from "./types";

const BLOCK_BYTES = 256 * 1024;

/** Bytes that are in no file, compressed in blocks. Any range can be read again, and streams shrink some thirtyfold. */
export class PackedBytes implements ByteRanges {
  size = 0;
  private readonly blocks: Uint8Array[] = [];
  private readonly packed = new PiecedBody((index) => {
    if (this.last?.index !== index)
      this.last = { index, bytes: platform.decompressBlock(this.blocks[index] as Uint8Array) };
    return this.last.bytes;
  });
  /** Frames are read in order, so most lie in the block of the one before. */
  private last?: { index: number; bytes: Uint8Array | Promise<Uint8Array> };
  private pending: Uint8Array[] = [];
  /** Texts that follow the pending bytes. They are encoded together, which is far cheaper than one by one. */
  private pendingTexts: string[] = [];
  private packedSize = 0;

  append(bytes: Uint8Array): void {
    this.encodeTexts();
    this.pending.push(bytes);
    this.grow(bytes.length);
  }

  appendText(text: string): void {
    this.pendingTexts.push(text.toWellFormed());
    this.grow(platform.utf8Length(text));
  }

  private grow(length: number): void {
    this.size += length;
    if (this.size - this.packedSize >= BLOCK_BYTES) this.pack();
  }

  private encodeTexts(): void {
    if (this.pendingTexts.length > 0) this.pending.push(encodeUtf8(this.pendingTexts.splice(0).join("")));
  }

  async read(offset: number, length: number): Promise<Uint8Array> {
    this.pack();
    return this.packed.read(offset, Math.max(0, Math.min(length, this.size - offset)));
  }

  private pack(): void {
    if (this.size === this.packedSize) return;
    this.encodeTexts();
    this.blocks.push(platform.compressBlock(concatBytes(this.pending)));
    this.packed.add(this.size - this.packedSize);
    this.packedSize = this.size;
    this.pending = [];
  }
}
