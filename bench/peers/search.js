// Prints Pagefind's CPU milliseconds for one search, with its index files already loaded.
// Usage: node search.js BUNDLE_FOLDER QUESTIONS_JSON
import { readFile } from "node:fs/promises";

const [folder, questions] = process.argv.slice(2);
globalThis.fetch = async (url) => new Response(await readFile(`${url}`.split("?")[0]));
const pagefind = await import(`${folder}/pagefind.js`);
await pagefind.options({ basePath: `${folder}/`, noWorker: true });

const asked = JSON.parse(questions);
let found = 0;
const searchAll = async () => {
  for (const question of asked) {
    const { results } = await pagefind.search(question);
    found += (await Promise.all(results.slice(0, 5).map((result) => result.data()))).length;
  }
};

await searchAll();
const before = process.cpuUsage();
await searchAll();
const { user, system } = process.cpuUsage(before);
if (!found) throw new Error("Pagefind found nothing, so its index did not load.");
console.log((user + system) / 1000 / asked.length);
