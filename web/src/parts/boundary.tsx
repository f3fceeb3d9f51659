import { Component, type ReactNode } from "react";
import { Failed } from "./states";

interface Props {
  /** Default: the error, and a button that reloads the page. */
  fallback?: ReactNode;
  children: ReactNode;
}

/** Keeps a part that cannot be drawn or loaded from taking the page with it. */
export class Boundary extends Component<Props, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  override render() {
    const { error } = this.state;
    if (!error) return this.props.children;
    return this.props.fallback ?? <Failed error={error} retry={() => location.reload()} />;
  }
}
