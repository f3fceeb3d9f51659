export function RecentTasks() {
  return null;
}
