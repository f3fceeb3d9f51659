export function ComputerPane() {
  return null;
}
