// Text and vectors that are the same in every run.

function randomFrom(seed) {
  let state = seed;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}

/** Gives texts whose words follow Zipf's law, as those of a language do once its stop words are gone. */
export function syntheticText(vocabulary = 50_000, stopWords = 30) {
  const random = randomFrom(20261);
  const letters = (number) =>
    number.toString(20).replace(/./g, (digit) => "abcfhijkmnopqrtuvwxz"[Number.parseInt(digit, 20)]);
  const words = Array.from({ length: vocabulary }, (_, rank) => `z${letters(rank)}z`);
  const word = () => words[Math.floor(stopWords * (vocabulary / stopWords) ** random())];
  return (length) => Array.from({ length }, word).join(" ");
}

/** Gives vectors that each mix two topics with noise, because real ones lie in clusters. */
export function syntheticVectors(dimensions, topics = 200) {
  const random = randomFrom(77003);
  const noise = () => random() + random() - 1;
  const centres = Array.from({ length: topics }, () => Float32Array.from({ length: dimensions }, noise));
  const topic = () => centres[Math.floor(random() * topics)];
  return () => {
    const [main, other] = [topic(), topic()];
    return main.map((value, index) => value + 0.6 * other[index] + 0.7 * noise());
  };
}
