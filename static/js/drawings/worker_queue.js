// Runs a library in a web worker, one request at a time, so that no text can freeze the page.
const TIME_LIMIT_MS = 5000;
const CACHE_SIZE = 1000;

// Returns a function that takes a request and resolves to the worker's answer, or to null if it has none in time.
// A worker sends one message when it has loaded, and then one for each request.
export function workerQueue(url) {
  const answers = new Map();
  let queue = Promise.resolve();
  let worker;

  function nextMessage(timeLimit) {
    return new Promise((resolve) => {
      const giveUp = () => {
        clearTimeout(timer);
        worker.terminate();
        worker = undefined;
        resolve(null);
      };
      const timer = timeLimit && setTimeout(giveUp, timeLimit);
      worker.onerror = giveUp;
      worker.onmessage = ({ data }) => {
        clearTimeout(timer);
        resolve(data);
      };
    });
  }

  async function run(request, key) {
    if (!worker) {
      worker = new Worker(url, { type: "module" });
      if (!(await nextMessage())) {
        answers.delete(key); // the network failed, and not this request
        return null;
      }
    }
    worker.postMessage(request);
    return nextMessage(TIME_LIMIT_MS);
  }

  return (request) => {
    const key = JSON.stringify(request);
    if (!answers.has(key)) {
      if (answers.size >= CACHE_SIZE) answers.delete(answers.keys().next().value);
      answers.set(key, (queue = queue.then(() => run(request, key))));
    }
    return answers.get(key);
  };
}

// The worker's side. `render` returns markup, or throws.
export function serve(render, maxLength) {
  self.onmessage = async ({ data }) => {
    try {
      const markup = await render(data);
      self.postMessage(markup.length <= maxLength ? markup : null);
    } catch {
      self.postMessage(null);
    }
  };
  self.postMessage("ready");
}
