// Starts servers, waits until they are ready, and sees that none outlives the run.
const { spawn } = require('node:child_process')
const { once } = require('node:events')
const net = require('node:net')
const { retry } = require('./retry')

const children = new Set()
const portsGiven = new Set()

async function freePort () {
  const server = net.createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address()
  await once(server.close(), 'close')
  // The system may offer a port again before the server that it is meant for has bound it.
  if (portsGiven.has(port)) return freePort()
  portsGiven.add(port)
  return port
}

/** Runs a command, and returns once `ready`, which is given the output so far, no longer throws. */
async function start ([program, ...args], { ready, env = process.env }) {
  const child = spawn(program, args.map(String), { env, stdio: ['ignore', 'pipe', 'pipe'] })
  children.add(child)

  let output = ''
  const keep = text => { output = (output + text).slice(-4000) }
  child.stdout.on('data', keep)
  child.stderr.on('data', keep)
  child.on('error', keep)
  const closed = new Promise(resolve => child.on('close', resolve)).then(() => children.delete(child))
  const stop = async () => {
    child.kill('SIGKILL')
    await closed
  }

  try {
    await retry(() => ready(output), { seconds: 60, giveUp: () => !children.has(child) })
  } catch (error) {
    await stop()
    throw new Error(`${program} did not start: ${error.message}\n${output.trim()}`)
  }
  return { stop }
}

function killAll () {
  for (const child of children) child.kill('SIGKILL')
}

module.exports = { freePort, killAll, start }
