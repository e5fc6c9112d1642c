/** Seconds of measurements that count, and the part of them that the clock stays ahead of. */
const WINDOW = 3;
const COVERED = 0.95;
/** The most by which it runs fast or slow, as a part of its speed. */
const MAX_SLEW = 0.1;
/** Seconds of error that it jumps over. */
const MAX_ERROR = 0.5;

/**
 * Says which tick the server will be at when something that is sent now arrives, in all but a few
 * cases. It needs no round-trip time, so the two directions may differ.
 */
export class PredictionClock {
  private leads: { sent: number; lead: number }[] = [];
  /** Of the world's clock over the caller's, in seconds: as it is, and as it should be. */
  private lead = 0;
  private wanted = 0;
  private readAt = -Infinity;
  private pausedAt?: number;

  constructor(private readonly tickRate: number) {}

  /** What was sent at that moment found the server at that tick. */
  measure(sent: number, tick: number): void {
    // The tick may have been nearly over.
    const lead = (tick + 1) / this.tickRate - sent;
    const isFirst = !this.leads.length;
    this.leads = [...this.leads.filter((each) => each.sent > sent - WINDOW), { sent, lead }];
    const sorted = this.leads.map((each) => each.lead).sort((a, b) => a - b);
    this.wanted = sorted[Math.floor(COVERED * (sorted.length - 1) + 0.5)];
    if (isFirst || Math.abs(this.wanted - this.lead) > MAX_ERROR) this.lead = this.wanted;
    this.pausedAt = undefined;
  }

  /** Stands at that tick, until the next measurement. */
  pause(tick: number): void {
    this.leads = [];
    this.pausedAt = tick;
  }

  /** In ticks, with their fraction. */
  read(moment: number): number {
    const most = MAX_SLEW * Math.max(moment - this.readAt, 0);
    this.lead += Math.min(Math.max(this.wanted - this.lead, -most), most);
    this.readAt = Math.max(moment, this.readAt);
    return this.pausedAt ?? (this.readAt + this.lead) * this.tickRate;
  }
}
