// The room on the home's disk. Work stops before it is used up, and a file is kept whose removal makes room to say so.
import { randomBytes } from "node:crypto";
import { existsSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf, messageOf } from "../core/errors.js";
import { formatBytes } from "../core/text.js";

const MIB = 1024 ** 2;
const RESERVE_BYTES = 4 * MIB;

export function isDiskFull(error: unknown): boolean {
  return /^(ENOSPC|EDQUOT|SQLITE_FULL)$/.test(codeOf(error) ?? "") || /database or disk is full/.test(messageOf(error));
}

export class Disk {
  private readonly reserve: string;

  constructor(private readonly folder: string) {
    this.reserve = join(folder, "reserve");
  }

  /** Why no more work may begin, if so. */
  get shortage(): string | undefined {
    const { free, least } = this.measure();
    return free < least ? this.advice : undefined;
  }

  get advice(): string {
    const needed = formatBytes(this.measure().least + RESERVE_BYTES);
    return `The disk of ${this.folder} is full. Work goes on by itself once ${needed} is free.`;
  }

  /** Its absence also tells every process of the home that tasks may be waiting for room. */
  get hasReserve(): boolean {
    return existsSync(this.reserve);
  }

  /** False if it was spent already. */
  spendReserve(): boolean {
    const had = this.hasReserve;
    rmSync(this.reserve, { force: true });
    return had;
  }

  /** False if there is not room for it and for work. */
  restoreReserve(): boolean {
    const { free, least } = this.measure();
    if (free < least + RESERVE_BYTES) return false;
    // Zeros would take no room on a disk that compresses.
    writeFileSync(this.reserve, randomBytes(RESERVE_BYTES));
    return true;
  }

  private measure(): { free: number; least: number } {
    const { bavail, blocks, bsize } = statfsSync(this.folder);
    // Some network file systems report no size at all.
    if (blocks === 0) return { free: Number.POSITIVE_INFINITY, least: 0 };
    return { free: bavail * bsize, least: Math.min(Math.max((blocks * bsize) / 20, 2 * RESERVE_BYTES), 64 * MIB) };
  }
}
