import { Column } from "../util/column";
import { UserError } from "../util/errors";
import { grouped } from "../util/words";
import { ChoiceBuilder, type DeltaLog } from "./choice";
import { type Channel, Lane, type MarkChannel } from "./lane";
import type { Choice, Output } from "./model";

const MAX_CHOICES = 10_000;

export class OutputBuilder implements Output, DeltaLog {
  event = 0;
  readonly lanes: Lane[] = [];
  private readonly choicesByIndex = new Map<number, ChoiceBuilder>();
  private readonly markLanes = new Map<string, Lane>();
  private readonly deltaEvents = new Column(Uint32Array);
  private readonly deltaLanes = new Column(Uint32Array);

  get choices(): Choice[] {
    return [...this.choicesByIndex.values()].sort((a, b) => a.index - b.index);
  }

  get choiceCount(): number {
    return this.choicesByIndex.size;
  }

  get allFinished(): boolean {
    for (const choice of this.choicesByIndex.values()) if (!choice.firstFinish) return false;
    return this.choicesByIndex.size > 0;
  }

  findChoice(index: number): Choice | undefined {
    return this.choicesByIndex.get(index);
  }

  choice(index: number): ChoiceBuilder {
    let choice = this.choicesByIndex.get(index);
    if (!choice) {
      if (this.choicesByIndex.size === MAX_CHOICES) {
        throw new UserError(`An answer has over ${grouped(MAX_CHOICES)} choices, which is the limit.`);
      }
      choice = new ChoiceBuilder(index, this.event, this);
      this.choicesByIndex.set(index, choice);
    }
    return choice;
  }

  addLane(channel: Channel, choice?: number, source?: number | string): Lane {
    const lane = new Lane(this.lanes.length, channel, choice, source);
    this.lanes.push(lane);
    return lane;
  }

  append(lane: Lane, text: string): void {
    if (!lane.append(this.event, text)) return;
    this.deltaEvents.push(this.event);
    this.deltaLanes.push(lane.id);
  }

  mark(channel: MarkChannel, text: string, choice?: number, call?: number): void {
    const key = choice === undefined ? channel : `${channel} ${choice} ${call}`;
    const lane = this.markLanes.get(key) ?? this.addLane(channel, choice, call);
    this.markLanes.set(key, lane);
    const sharesEvent = lane.deltaCount > 0 && lane.eventOf(lane.deltaCount - 1) === this.event;
    this.append(lane, sharesEvent ? ` ${text}` : text);
  }

  lanesAt(event: number): Lane[] {
    const lanes: Lane[] = [];
    const end = this.deltaEvents.countUpTo(event);
    for (let at = this.deltaEvents.countUpTo(event - 1); at < end; at++)
      lanes.push(this.lanes[this.deltaLanes.get(at)] as Lane);
    return lanes;
  }

  deltasAt(event: number): { lane: Lane; delta: number }[] {
    return this.lanesAt(event).map((lane) => ({ lane, delta: lane.countAt(event) - 1 }));
  }
}
