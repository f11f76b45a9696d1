/** Words and number formats that explanations, advice and the logs have in common. */
@NullMarked
package dev.herdless.insight.text;

import org.jspecify.annotations.NullMarked;
