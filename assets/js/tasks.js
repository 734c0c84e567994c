// Work that reads a case set's text and takes a while: a search, a sort or a download. Each has a name.

class Tasks {
  /** @type {Map<string, Task>} */
  #running = new Map();
  #showProgress;
  #showFailure;

  /**
   * @param {(share: number | null) => unknown} showProgress Gets a share from 0 to 1, or null when all is done.
   * @param {(error: Error) => unknown} showFailure
   */
  constructor(showProgress, showFailure) {
    this.#showProgress = showProgress;
    this.#showFailure = showFailure;
  }

  /** @param {string} name */
  has(name) {
    return this.#running.has(name);
  }

  /** @param {string} name */
  cancel(name) {
    const task = this.#running.get(name);
    if (task) task.cancelled = true;
    this.#running.delete(name);
    if (!this.#running.size) this.#showProgress(null);
  }

  /**
   * Takes the place of any task of that name. False if it was cancelled in its turn.
   * @param {string} name
   * @param {(task: Task) => Promise<unknown>} work
   * @param {() => unknown} [onProgress]
   */
  async run(name, work, onProgress) {
    this.cancel(name);
    /** @type {Task} */
    const task = {
      cancelled: false,
      onProgress: (share) => {
        this.#showProgress(share);
        onProgress?.();
      },
    };
    this.#running.set(name, task);
    this.#showProgress(0);
    await work(task).catch(this.#showFailure);
    if (task.cancelled) return false;
    this.cancel(name);
    return true;
  }
}

evalfolio.Tasks = Tasks;
