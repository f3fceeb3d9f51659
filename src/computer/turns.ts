/** Runs the pieces of work that have one key one after another. */
export class Turns {
  private readonly last = new Map<string, Promise<unknown>>();

  take<T>(key: string, work: () => Promise<T>): Promise<T> {
    const result = (this.last.get(key) ?? Promise.resolve()).then(work);
    const settled: Promise<unknown> = result
      .catch(() => {})
      .then(() => this.last.get(key) === settled && this.last.delete(key));
    this.last.set(key, settled);
    return result;
  }

  isTaken(key: string): boolean {
    return this.last.has(key);
  }
}
