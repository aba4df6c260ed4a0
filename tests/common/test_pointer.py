import pytest
import torch

from topicsum.common.errors import InputError
from topicsum.common.pointer import attention
from topicsum.common.pointer.decoder import PointerConfig, PointerDecoder
from topicsum.common.pointer.encoder import BiGRU
from topicsum.common.pointer.lexicon import BEGIN, END, ExtendedVocabulary, WordVectors, split_words
from topicsum.common.pointer.stepper import PointerStepper
from topicsum.common.text.vocabulary import Vocabulary

VOCABULARY = Vocabulary(words=["<pad>", "<unk>", "<s>", "</s>", "the", "fox", "ran", "."])


def test_additive_scores_and_their_gradient(monkeypatch):
    monkeypatch.setattr(attention, "_CPU_CELLS", 30)
    queries, keys, vector = (torch.randn(*shape).double().requires_grad_() for shape in ((3, 4), (7, 4), (4,)))
    torch.testing.assert_close(
        attention.additive_scores(queries, keys, vector), (queries[:, None] + keys).tanh() @ vector
    )
    assert torch.autograd.gradcheck(attention.additive_scores, (queries, keys, vector))


def test_bigru_equals_torchs_on_unpadded_rows():
    ours, theirs = BiGRU(3, 8), torch.nn.GRU(3, 4, bidirectional=True)
    backwards = {f"{name}_reverse": weight for name, weight in ours.backwards.state_dict().items()}
    theirs.load_state_dict(ours.forwards.state_dict() | backwards)
    vectors, lengths = torch.randn(2, 5, 3), torch.tensor([5, 2])
    encoded = ours(vectors, torch.arange(5) < lengths[:, None])
    for row, length in enumerate(lengths):
        states, final = theirs(vectors[row, :length])
        torch.testing.assert_close((encoded.states[row, :length], encoded.final[row]), (states, final.flatten()))


def test_an_unknown_word_is_the_mean_of_its_ten_neighbours():
    words, ids = WordVectors(30, 3), torch.arange(4, 20)[None]
    ids[0, 7] = 31
    torch.testing.assert_close(words(ids)[0, 7], words.table.weight[[6, 7, 8, 9, 10, 12, 13, 14, 15, 16]].mean(0))


def test_an_unseen_name_keeps_its_spelling():
    lexicon = ExtendedVocabulary(VOCABULARY, split_words("The fox, Zorblax, ran."))
    assert lexicon.ids(["zorblax", "fox", "absent"]) == [9, 5, 1]
    assert lexicon.sentence([5, 8, 9, 8, 6]) == "Fox, Zorblax, ran."


def test_glove(tmp_path):
    (tmp_path / "glove.txt").write_text("other 9 9\nfox 0.5 -1\n")
    words = WordVectors(8, 2)
    words.load_glove(tmp_path / "glove.txt", VOCABULARY)
    assert words.table.weight[5].tolist() == [0.5, -1]
    with pytest.raises(InputError, match="3 numbers"):
        WordVectors(8, 3).load_glove(tmp_path / "glove.txt", VOCABULARY)


@pytest.mark.parametrize("coverage", [0, 1])
def test_steps_and_loss_follow_equations_16_to_21(coverage):
    decoder = PointerDecoder(PointerConfig(embedding=3, hidden=4, coverage=coverage), 8).eval()
    if coverage:
        decoder.covered.data.normal_()
    ids, start, target = torch.tensor([4, 8, 5, 8, 9]), torch.randn(1, 4), [5, 8, 6]
    source = decoder.copyable(ids, torch.randn(5, 3), torch.randn(5, 4))
    stepper, state, covered, log_likelihoods, overlaps = (
        PointerStepper(decoder, [start], [source]),
        start,
        torch.zeros(5),
        [],
        [],
    )
    with torch.no_grad():
        for fed, wanted in zip([BEGIN, *target], [*target, END], strict=True):
            x = source.vectors[1] if fed == 8 else decoder.words.table.weight[fed]
            state = decoder.gru(x[None], state)[1]
            features = (
                decoder.key(source.states)
                + decoder.query(state)
                + (covered[:, None] * decoder.covered if coverage else 0)
            )
            a = (features.tanh() @ decoder.score).softmax(0)
            context = a @ source.states
            p_gen = decoder.switch(torch.cat([context, state[0], x])).sigmoid()
            words = torch.zeros(10)
            words[:8] = p_gen * decoder.vocabulary(decoder.mix(torch.cat([state[0], context]))).softmax(0)
            for place, word in enumerate(ids):
                words[word] += (1 - p_gen[0]) * a[place]
            found = stepper.step(torch.tensor([[fed]]))[0, 0].exp()
            torch.testing.assert_close(found, words)
            assert found.sum() == pytest.approx(1)
            log_likelihoods.append(words[wanted].log())
            overlaps.append(torch.minimum(a, covered).sum())
            covered = covered + a
    losses = decoder.losses([start], [[target]], [source])
    torch.testing.assert_close(losses["sentences"], -torch.stack(log_likelihoods).mean())
    if coverage:
        torch.testing.assert_close(losses["coverage"], torch.stack(overlaps).mean())
