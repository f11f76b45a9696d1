package dev.herdless.cli;

import java.io.PrintWriter;
import java.util.Map;

/** The environment variables and output streams of a command, which tests replace. */
record Terminal(Map<String, String> variables, PrintWriter out, PrintWriter err) {}
