package dev.herdless.loadtest.simulation;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** One node's connections to Redis. Commands run in the order sent, and one that timed out may still run. */
final class ModelLink {
    /** The node's thread for the fleet. */
    final World.Lane loop;

    final World.Lane commands;
    final World.Lane replies;
    final World.Lane messages;

    private final World world;
    private final long timeoutNanos;
    private final Queue<Runnable> unanswered = new ArrayDeque<>();
    private int connection;
    private int cutsUnnoticed;
    private boolean connected = true;
    private boolean overdue;
    private long deafUntilNanos;

    ModelLink(World world, World.Lane loop, long timeoutNanos) {
        this.world = world;
        this.loop = loop;
        this.timeoutNanos = timeoutNanos;
        commands = world.newLane();
        replies = world.newLane();
        messages = world.newLane();
    }

    /** False while the breaker is open. */
    boolean isAnswering() {
        return connected && !overdue;
    }

    /** Fails only with the connection. */
    <T> void sendPatiently(Supplier<T> script, Consumer<T> replied, Runnable failed) {
        if (!connected) {
            failed.run();
            return;
        }
        int sentOn = connection;
        unanswered.add(failed);
        commands.post(() -> {
            if (sentOn == connection && cutsUnnoticed == 0) {
                T reply = script.get();
                replies.post(() -> loop.post(() -> {
                    if (sentOn == connection && cutsUnnoticed == 0) {
                        unanswered.remove();
                        overdue &= !unanswered.isEmpty();
                        replied.accept(reply);
                    }
                }));
            }
        });
    }

    <T> void send(Supplier<T> script, Consumer<T> replied, Runnable failed) {
        Deadline deadline = new Deadline(failed);
        sendPatiently(script, reply -> deadline.meet(() -> replied.accept(reply)), () -> deadline.meet(failed));
    }

    Deadline deadline(Runnable missed) {
        return new Deadline(missed);
    }

    /** From Redis's side. False if the message is lost. */
    boolean publish(Runnable heard) {
        boolean arrives = connected && world.nanos() >= deafUntilNanos;
        if (arrives) {
            messages.post(() -> loop.post(heard));
        }
        return arrives;
    }

    void loseMessages(long forNanos) {
        deafUntilNanos = Math.max(deafUntilNanos, world.nanos() + forNanos);
    }

    /** Whatever is on its way is lost at once; the node notices a moment later. */
    void cut(Runnable noticed) {
        cutsUnnoticed++;
        loop.post(() -> {
            cutsUnnoticed--;
            connection++;
            connected = false;
            overdue = false;
            noticed.run();
            while (!unanswered.isEmpty()) {
                unanswered.remove().run();
            }
        });
    }

    void reconnect() {
        connected = true;
    }

    /** Counted in ticks of the node's own thread, as the real one is, so a pause of the node does not use it up. */
    final class Deadline {
        private boolean over;

        private Deadline(Runnable missed) {
            loop.after(timeoutNanos / 2, () -> {
                if (!over) {
                    loop.after(
                            timeoutNanos / 2,
                            () -> meet(() -> {
                                overdue = !unanswered.isEmpty();
                                missed.run();
                            }));
                }
            });
        }

        /** Runs it, if it is the first to come. */
        void meet(Runnable next) {
            if (!over) {
                over = true;
                next.run();
            }
        }
    }
}
