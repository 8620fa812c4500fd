import { Column } from "../util/column";
import { UserError } from "../util/errors";
import { formatNumber } from "../util/words";
import { ChoiceBuilder, type DeltaLog } from "./choice";
import type { Choice, Output } from "./model";
import type { Channel, MarkChannel } from "./track";
import { DeltaTrack } from "./track";

const MAX_CHOICES = 10_000;

export class OutputBuilder implements Output, DeltaLog {
  event = 0;
  readonly tracks: DeltaTrack[] = [];
  private readonly choicesByIndex = new Map<number, ChoiceBuilder>();
  private sorted: readonly Choice[] = [];
  private readonly markTracks = new Map<string, DeltaTrack>();
  private readonly deltaEvents = new Column(Uint32Array);
  private readonly deltaTracks = new Column(Uint32Array);

  get choices(): readonly Choice[] {
    if (this.sorted.length !== this.choicesByIndex.size)
      this.sorted = [...this.choicesByIndex.values()].sort((a, b) => a.index - b.index);
    return this.sorted;
  }

  get choiceCount(): number {
    return this.choicesByIndex.size;
  }

  get allFinished(): boolean {
    for (const choice of this.choicesByIndex.values()) if (!choice.firstFinish) return false;
    return this.choicesByIndex.size > 0;
  }

  /** The track that the latest event added to, if it added to just one. */
  get onlyTrack(): DeltaTrack | undefined {
    const { deltaEvents, event } = this;
    const last = deltaEvents.length - 1;
    const isOnly = last > 0 && deltaEvents.get(last) === event && deltaEvents.get(last - 1) !== event;
    return isOnly ? this.tracks[this.deltaTracks.get(last)] : undefined;
  }

  findChoice(index: number): Choice | undefined {
    return this.choicesByIndex.get(index);
  }

  choice(index: number): ChoiceBuilder {
    let choice = this.choicesByIndex.get(index);
    if (!choice) {
      if (this.choicesByIndex.size === MAX_CHOICES) {
        throw new UserError(`A response has more than ${formatNumber(MAX_CHOICES)} choices, which is the limit.`);
      }
      choice = new ChoiceBuilder(index, this.event, this);
      this.choicesByIndex.set(index, choice);
    }
    return choice;
  }

  addTrack(channel: Channel, choice?: number, source?: number | string): DeltaTrack {
    const track = new DeltaTrack(this.tracks.length, channel, choice, source);
    this.tracks.push(track);
    return track;
  }

  append(track: DeltaTrack, text: string): void {
    if (!track.append(this.event, text)) return;
    this.deltaEvents.push(this.event);
    this.deltaTracks.push(track.id);
  }

  mark(channel: MarkChannel, text: string, choice?: number, call?: number): void {
    const key = choice === undefined ? channel : `${channel} ${choice} ${call}`;
    const track = this.markTracks.get(key) ?? this.addTrack(channel, choice, call);
    this.markTracks.set(key, track);
    const sharesEvent = track.deltaCount > 0 && track.eventOf(track.deltaCount - 1) === this.event;
    this.append(track, sharesEvent ? ` ${text}` : text);
  }

  tracksAt(event: number): DeltaTrack[] {
    const tracks: DeltaTrack[] = [];
    const end = this.deltaEvents.countUpTo(event);
    for (let at = this.deltaEvents.countUpTo(event - 1); at < end; at++)
      tracks.push(this.tracks[this.deltaTracks.get(at)] as DeltaTrack);
    return tracks;
  }

  deltasAt(event: number): { track: DeltaTrack; delta: number }[] {
    return this.tracksAt(event).map((track) => ({ track, delta: track.countAt(event) - 1 }));
  }
}
