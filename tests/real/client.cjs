// client.cjs DEJA ARGUMENTS: calls each tool that deja lists with its entry in ARGUMENTS, and prints the results.
const { Client } = require("@modelcontextprotocol/sdk/client/index.js")
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js")

async function main(command, given) {
  const client = new Client({ name: "tests", version: "0" })
  await client.connect(new StdioClientTransport({ command, args: ["mcp"] }))
  const results = {}
  for (const { name } of (await client.listTools()).tools) {
    results[name] = await client.callTool({ name, arguments: given[name] })
  }
  await client.close()
  console.log(JSON.stringify(results))
}

main(process.argv[2], JSON.parse(process.argv[3]))
