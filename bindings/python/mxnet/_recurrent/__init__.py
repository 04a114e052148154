"""What the recurrent cells of `gluon.rnn` and of `mx.rnn` have in common."""
