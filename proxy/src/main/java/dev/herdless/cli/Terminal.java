package dev.herdless.cli;

import java.io.PrintWriter;
import java.util.Map;

/** What a command has of its process. */
record Terminal(Map<String, String> variables, PrintWriter out, PrintWriter err) {}
