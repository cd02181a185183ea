import torch
from hypothesis import given
from hypothesis import strategies as st

from aste.model.bags import bag_maxima


@given(bags=st.integers(0, 9), size=st.integers(1, 6), seed=st.integers(0, 99))
def test_maxima_and_their_gradient_equal_those_of_copied_rows(bags, size, seed):
    torch.manual_seed(seed)
    source, index = torch.randn(7, 5, requires_grad=True), torch.randint(7, (bags, size))
    upstream = torch.randn(bags, 5)

    ours, plain = bag_maxima(source, index), source[index].amax(1)

    torch.testing.assert_close(ours, plain)
    torch.testing.assert_close(*(torch.autograd.grad(y, source, upstream) for y in (ours, plain)))
