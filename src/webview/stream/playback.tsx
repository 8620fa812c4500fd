import type { JSX } from "preact";
import { formatNumber } from "../../core/util/words";
import { IconButton, Select } from "../parts/controls";
import { speed } from "../state";
import type { Stepper } from "../stepper";
import { Timeline } from "./timeline";

const SPEEDS = [0.01, 0.1, 1, 2, 5, 20, 100];

export function Playback({ stepper }: { stepper: Stepper }): JSX.Element {
  const { event, isPlaying, overview } = stepper;
  const count = formatNumber(overview.eventCount);
  const hasFindings = overview.findings.some((finding) => finding.event > 0);
  return (
    <div class="bar transport">
      <div class="group">
        <IconButton icon="debug-reverse-continue" label="First event" keys="Home" onClick={() => stepper.seek(1)} />
        <IconButton icon="chevron-left" label="Previous event" keys="Left" onClick={() => stepper.move(-1)} />
        <IconButton
          icon={isPlaying ? "debug-pause" : "play"}
          label={isPlaying ? "Pause" : "Play"}
          keys="Space"
          onClick={stepper.togglePlay}
        />
        <IconButton icon="chevron-right" label="Next event" keys="Right" onClick={() => stepper.move(1)} />
        <IconButton
          icon="debug-continue"
          label="Last event"
          keys="End"
          onClick={() => stepper.seek(Number.POSITIVE_INFINITY)}
        />
        <Select
          isBare
          label={
            overview.timing
              ? "Playback speed, relative to the recorded timing"
              : "Playback speed. This trace has no timestamps, so its events play at equal intervals"
          }
          value={String(speed.value)}
          options={SPEEDS.map((value) => ({ value: String(value), text: `${value}×` }))}
          onChange={(value) => {
            speed.value = Number(value);
          }}
        />
      </div>
      <span class="counter" style={{ minWidth: `${count.length * 2 + 9}ch` }}>
        event {formatNumber(event)} / {count}
      </span>
      <Timeline stepper={stepper} />
      {hasFindings && (
        <div class="group finding-keys">
          <span class="muted">Finding</span>
          <IconButton icon="arrow-left" label="Previous finding" keys="P" onClick={() => stepper.toFinding(-1)} />
          <IconButton icon="arrow-right" label="Next finding" keys="N" onClick={() => stepper.toFinding(1)} />
        </div>
      )}
    </div>
  );
}
