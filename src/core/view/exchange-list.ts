import type { Inspection } from "../inspection";
import type { Muted } from "../rules/findings";
import { turnLabel } from "../util/words";
import { exchangeRow } from "./overview";
import type { ExchangeRow, Page } from "./types";

/** The searchable list of a trace's exchanges. */
export class ExchangeIndex {
  constructor(
    private readonly inspection: Inspection,
    private readonly muted: Muted,
  ) {}

  /** The first with an error or a warning, or else the first. */
  firstFaulty(): number {
    for (let index = 0; index < this.inspection.store.count; index++) {
      if ((this.row(index).worst ?? "info") !== "info") return index;
    }
    return 0;
  }

  page(filter: string, start: number, count: number): Page<ExchangeRow> {
    const matching = this.matching(filter);
    return {
      total: matching.length,
      start,
      rows: matching.slice(start, start + count).map((index) => this.row(index)),
    };
  }

  /** Undefined for an exchange that does not match. */
  rowOf(filter: string, index: number): number | undefined {
    const row = this.matching(filter).indexOf(index);
    return row < 0 ? undefined : row;
  }

  private row(index: number): ExchangeRow {
    return exchangeRow(this.inspection.store.summary(index), this.muted);
  }

  private matching(filter: string): number[] {
    const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
    const indexes = Array.from({ length: this.inspection.store.count }, (_, index) => index);
    if (words.length === 0) return indexes;
    return indexes.filter((index) => {
      const { api, model, status, finish, prompt, worst, rules, turn, cancellation } = this.row(index);
      const text = [api, model, status, finish, cancellation, prompt, worst, turn && turnLabel(turn), ...rules]
        .join(" ")
        .toLowerCase();
      return words.every((word) => text.includes(word));
    });
  }
}
