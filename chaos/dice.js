import { createHash } from "node:crypto";

/** Dice with the same names fall the same way, whatever other dice have done. */
export class Dice {
  #thrown = 0;

  constructor(...names) {
    this.name = names.join("/");
  }

  fraction() {
    return (
      createHash("sha256")
        .update(`${this.name}/${this.#thrown++}`)
        .digest()
        .readUInt32BE() /
      2 ** 32
    );
  }

  /** Both included. */
  between(least, most) {
    return least + Math.floor(this.fraction() * (most - least + 1));
  }

  pick(choices) {
    return choices[this.between(0, choices.length - 1)];
  }

  shuffled(items) {
    const places = new Map(items.map((item) => [item, this.fraction()]));
    return items.toSorted((one, other) => places.get(one) - places.get(other));
  }
}
