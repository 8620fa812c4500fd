import { NO_BYTES } from "./bytes";

/** UTF-8 has at most this many bytes for each UTF-16 unit. */
const BYTES_PER_UNIT = 3;

const encoder = new TextEncoder();

/** Collects bytes, in memory that it uses again after each `take`. */
export class ByteBuffer {
  length = 0;
  private bytes = NO_BYTES;

  append(bytes: Uint8Array): void {
    this.reserve(bytes.length).set(bytes);
    this.length += bytes.length;
  }

  /** Appends a text as UTF-8. */
  appendText(text: string): void {
    this.length += encoder.encodeInto(text, this.reserve(BYTES_PER_UNIT * text.length)).written;
  }

  /** Empties the buffer. The result holds only until more is appended. */
  take(): Uint8Array {
    const bytes = this.bytes.subarray(0, this.length);
    this.length = 0;
    return bytes;
  }

  /** Room for so many more bytes. */
  private reserve(count: number): Uint8Array {
    const { bytes, length } = this;
    if (length + count > bytes.length) {
      this.bytes = new Uint8Array(2 * length + count);
      this.bytes.set(bytes.subarray(0, length));
    }
    return this.bytes.subarray(length);
  }
}
