import { Component, type ReactNode } from "react";
import { Note } from "./common/Note";
import { openStudy, useRoom } from "./room";

interface State {
  fault: string | null;
}

/** Without this, a fault in drawing any part would leave the whole window blank. What was typed is kept outside React. */
export class Recovery extends Component<{ children: ReactNode }, State> {
  override state: State = { fault: null };

  static getDerivedStateFromError(error: unknown): State {
    return { fault: String(error) };
  }

  private recover() {
    // Whatever was open may fail again.
    useRoom.setState({ settingsTab: null, modelCard: null, pacsSearch: null });
    openStudy(null);
    this.setState({ fault: null });
  }

  override render() {
    if (this.state.fault === null) return this.props.children;
    return (
      <main className="welcome">
        <h1>Interval could not draw this page</h1>
        <p>Your reports are kept. If this happens again, report the following message as a fault.</p>
        <Note kind="error">{this.state.fault}</Note>
        <button className="primary" onClick={() => this.recover()}>
          Back to the worklist
        </button>
      </main>
    );
  }
}
