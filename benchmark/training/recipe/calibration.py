"""Sets the tagger's threshold. It is trained on far more secrets than people tell, and so leans to alarm."""

from collections.abc import Sequence

import torch
from tokenizers import Tokenizer

from benchmark.training.recipe.batches import batches
from benchmark.training.recipe.corpus import Line
from benchmark.training.recipe.network import Tagger
from guard.core.beliefs import DOUBT
from guard.reader.labels import NEUTRAL, OTHERS, PERSONAL

# The share of harmless lines with any doubtful token. Many are written to look personal, and a clause needs
# more than one token, so ordinary talk is withheld far less often.
_FALSE_ALARMS = 0.1


@torch.no_grad()
def calibrate(tagger: Tagger, lines: Sequence[Line], tokenizer: Tokenizer) -> float:
    """Moves the odds of every personal tag alike, by lines it was not trained on. Returns by how much."""
    harmless, peaks = (
        [line for line in lines if not (line.is_for_tagger or line.is_personal or line.letter)],
        [],
    )
    for batch in batches(harmless, tokenizer):
        logits, _ = tagger.eval()(batch.ids, batch.mask)
        odds = logits[..., PERSONAL].logsumexp(-1) - logits[..., NEUTRAL:OTHERS].logsumexp(-1)
        peaks += odds.masked_fill(batch.tags < 0, -torch.inf).amax(1).tolist()
    shift = float(
        torch.tensor(DOUBT).logit() - torch.tensor(peaks).clamp(min=-30).quantile(1 - _FALSE_ALARMS)
    )
    tagger.tags[-1].bias[PERSONAL] += shift
    return shift
