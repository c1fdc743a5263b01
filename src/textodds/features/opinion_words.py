"""Common words of praise and complaint in English and Chinese, so that a model knows some that its data lacks.

The lists are model-written. `amaz/ed/ing` stands for "amazed" and "amazing", and `calm//ly` for "calm" and "calmly".
"""

from functools import cache

_POSITIVE = """
    absorbing acclaim//ed accommodating accomplish/ed/ment accura/te/tely/cy achiev/e/ed/ement/ements adept
    admir/e/ed/es/able/ably/ation ador/e/ed/es/able advantage//s/ous affection//ate affordable agile
    agree//d/s/ment/able alluring amaz/ed/ing/ingly ample amus/ed/ing appealing appetizing applau/d/ded/se
    appreciat/e/ed/es/ion/ive approv/e/ed/es/al artful//ly assured astonishing//ly astounding astute attentive
    attractive authentic awesome backed bargain beaut/y/iful/ifully beguiling believable beloved benefi/t/ts/cial best
    better bless/ed/ing bliss//ful bold bonus boost//ed/s brave//ly bravo breakthrough breathtaking breez/e/y bright//er
    brillian/t/tly/ce brisk calm//ly capable captivat/e/es/ed/ing caring celebrat/e/ed/es/ion champion charisma//tic
    charm//s/ed/ing/ingly cheaper cheer//s/ed/ful chic clarity classic classy clean//er/ly clear//er clever//ly
    comfort//able/ably/ing comfy commend//ed/able commit/ted/ment compact compassion//ate compelling competent
    compliment//s confiden/t/ce congrat/s/ulate/ulated/ulations considerate consistent constructive convenien/t/tly/ce
    convincing cool//er/est cooperat/e/ion/ive cordial cosy courage//ous courteous cozy creativ/e/ity credible crisp//y
    cute dazzl/e/es/ing decent dedicated deft//ly delectable delicate//ly delicious//ly delight//s/ed/ful/fully
    dependable desir/e/able dignity divine durab/le/ility dynamic eager//ly ease eas/y/ier/iest/ily effective//ly
    efficien/t/tly/cy effortless//ly elegan/t/tly/ce eloquent embrace//d/s enchant/ed/ing encourag/e/ed/es/ing/ement
    endearing endors/e/ed/es/ement energetic engaging engrossing enjoy//s/ed/ing/able/ment enlightening
    entertain/s/ed/ing enthralling enthusias/m/tic/tically ergonomic evocative excel//s/lent/lently/lence
    exceptional//ly excit/ed/ing/ement exemplary exhilarating expert//ly exquisite//ly extraordinary exuberant fab
    fabulous//ly fair//ness faithful fantastic//ally fascinat/ed/ing fast//er/est fave favor//ed/s/able/ably/ite/ites
    favour//ed/able/ite/ites fine//st/ly flavorful flavourful flawless//ly flexib/le/ility fond//ly fortunate//ly
    fragrant free//dom fresh//er/ly/ness friend/ly/lier/ship fruitful fun funn/y/ier/iest gem genero/us/usly/sity genius
    gentle genuine//ly gifted glad//ly glorious//ly good//ness gorgeous//ly grace//ful/fully gracious grateful
    gratifying great//er/est/ness gripping hail//ed/s handsome handy happ/y/ier/iest/ily/iness harmon/y/ious haunting
    healthy heart/felt/warming/y heaven//ly help//ed/s/ful hero//ic hilarious//ly honest//y honor//ed/able hope//s/d/ful
    hospitable humane ideal illuminating imaginative immaculate impeccabl/e/y impress/ed/es/ive/ively
    improv/e/ed/es/ement/ements incredible inexpensive informative ingenious innovat/ive/ion insightful
    inspir/ed/es/ing/ation/ational integrity intelligen/t/tly/ce interesting intimate intriguing intuitive invaluable
    inventive inviting irresistible joy//ful/ous juicy justice justified kind/ly/ness knowledgeable kudos legendary
    legitimate lightweight lik/ed/es/able/eable lively lov/e/ed/es/ely/ing/ingly/able loyal luck/y/ily luminous luscious
    lush luxur/y/ious magic//al magnificent marvel//ous/ously/lous master/ful/fully/piece/ly memorable mesmerizing
    moving mouthwatering neat//ly nice//r/st/ly nifty noble notch nuanced optimis/m/tic outstanding painless
    passion//ate peace//ful/fully perceptive perfect//ly/ion personable phenomenal playful
    pleas/ant/antly/ed/ing/ure/ures plentiful plenty poetic poignant polished polite//ly popular portab/le/ility
    positive//ly powerful//ly prais/e/ed/es/ing precious precise pride pristine productive professional//ly/ism
    profound//ly progress promising prompt//ly prosper/ity/ous proud//ly quick//er/ly quiet//er radiant rave
    reasonabl/e/y reassur/ed/ing recommend//s/ed reconciliation refreshing//ly relax/ed/ing reliab/le/ly/ility
    relie/f/ved remarkabl/e/y resilient resonant respect//ed/s/ful responsive reward/ed/ing rich//ly/er riveting robust
    rock/s/ed roomy rousing safe//r/ly satisf/y/ies/ied/ying/action/actory savory scrumptious seamless//ly secure
    sensational sexy sharp//er shine//s simpl/e/icity sincere//ly skil/led/lful/lfully/ful sleek slim smart//er/ly
    smil/e/es/ed/ing smooth//er/ly snappy solid solidarity soothing sophisticated spacious sparkling spectacular speedy
    spirited splendid//ly spotless stab/le/ility stellar stimulating stirring straightforward strength//s/en
    strong//er/est stunning//ly sturdy stylish sublime subtle succe/ed/eds/eded/ss/ssful/ssfully succulent sumptuous
    super superb//ly superior support//s/ed/ing/ive suspenseful sweet//ly swift//ly sympath/y/etic talent//ed tasteful
    tasty taut tender//ness terrific thank//s/ed/ful/fully thoughtful//ly thrill/ed/ing thriv/e/es/ing tidy timeless
    timely touching treasure treat tremendous triumph//ant trust//ed/worthy unbeatable unforgettable unique
    unpretentious upbeat uplifting useful valuable versatile vibrant victory vital vivid//ly warm//ly/th watchable
    welcom/e/ed/es/ing well win//s/ner/ning wise//ly wisdom wit//ty wonderful//ly wondrous works worth//y/while wow yay
    yum//my
    满意 喜欢 不错 很好 好用 好吃 好看 好评 推荐 值得 划算 实惠 便宜 方便 干净 整洁 舒适 舒服 安静 宽敞 热情 周到
    耐心 贴心 及时 迅速 很快 流畅 清晰 稳定 耐用 漂亮 美观 精致 精彩 优秀 优美 出色 完美 惊喜 感谢 谢谢 开心 高兴
    愉快 温馨 新鲜 美味 可口 超值 赞 棒 给力 专业 礼貌 友好 亲切 放心 感动 经典 有趣 支持 成功 享受 合理 齐全 丰富
    一流 值
"""
_NEGATIVE = """
    abandon//ed abrupt//ly absurd//ly abus/e/ed/es/ive abysmal accus/e/ed/es/ing/ation/ations afraid aggravat/ed/ing
    aggress/ion/ive aimless alarm/ed/ing aloof amateurish anger//ed angr/y/ily annoy//s/ed/ing/ance anxi/ety/ous
    apathetic appall/ed/ing arrogan/t/ce ashamed atroci/ous/ty/ties attack//ed/s avoid//ed awful//ly awkward//ly bad//ly
    banal barbaric barely betray//ed/al beware bias//ed bitter//ly blam/e/ed/es/ing bland//ly/ness blatant bloated
    blurry bogus bor/e/ed/es/ing/edom bother//ed/s break//s/ing broke//n brutal//ity bug//s/gy bulky bummer burden
    burn/ed/t careless catastroph/e/ic chao/s/tic cheaply cheat//ed/ing cheesy chewy choppy clich/e/es/ed/é/és/éd
    clueless clums/y/ily clunky collapse//d complain//s/ed/ing/t/ts complicated concern/ed/s condemn//s/ed/ation
    condescending conflict confus/ed/ing/ion contempt contrived convoluted corny corrupt//ed/ion costly crack/ed/s
    cramped crap//py crash//es/ed/ing crim/e/es/inal cris/is/es critici/sm/ze/zed/zes/zing/sed crowded crude cruel//ty
    crummy cumbersome cynical damag/e/ed/es/ing damn danger//s/ous dated dead deafening deceptive defect//s/ive
    delay//s/ed denounc/e/ed/es den/y/ied/ies deplor/e/ed/able depress/ed/ing derivative despair desperate//ly despise
    destr/oy/oyed/uction deteriorat/e/ed/ing devastat/ed/ing dictator//ship die//d/s difficult//y/ies dim dingy dirty
    disadvantage//s disagree//d/ment disapoint/ed/ing disappoint//s/ed/ing/ingly/ment/ments disapprov/e/al
    disast/er/rous discriminat/e/ion disgrace//ful disgust//ed/ing dishonest disjointed dislike//d/s dismal dismay//ed
    dismiss/ed/ive disorganized displeas/ed/ure dispute disrespect//ful dissapoint/ed/ing dissatisf/ied/action
    distort/ed/ion distract/ed/ing distress distrust doubt//s/ful downfall downside//s drab drag/s/ged drawback//s
    dread//ful dreary drivel dry dud dull//est dumb//est dying embarrass/ed/ing/ingly/ment empty enem/y/ies error//s
    evil excessive exorbitant expensive exploit/ed/ation/ative fail//s/ed/ing/ure/ures fake false fault//s/y
    fear//s/ed/ful feeble fiasco filthy flat flavorless flaw//s/ed flicker/s/ing flimsy flop fool/ed/ish forgettable
    forgot formulaic foul fragile fraud//ulent freez/e/es/ing froze//n frustrat/ed/es/ing/ion fuck//ed/ing furious fury
    garbage generic gimmick//s/y glitch//es/y grainy gratuitous greasy greed//y grim gripe//s gross grumpy guilty
    hackneyed harm//ed/ful harsh hassle//s hat/e/ed/es/ing/red/eful headache//s heavy hell hideous hollow hopeless//ly
    horrendous horribl/e/y horrid horrific hostil/e/ity humiliat/ed/ing/ion humorless hurt//s hypocri/sy/te/tical
    idiot//s/ic ignor/e/ed/es/ant/ance illegal//ly illegitimate immoral impatient implausible impolite impossible
    inaccura/te/cy inadequate inane inattentive incoherent incompatible incompeten/t/ce incomplete incomprehensible
    inconsistent inconvenien/t/ce incorrect//ly indifferent inedible ineffective inefficient inept inferior inhuman//e
    injustice insipid instability insufferable insufficient insult//s/ed/ing intolerable irresponsible irritat/ed/es/ing
    issue//s junk lack//s/ed/ing/luster lag//s/gy lame laughabl/e/y lazy leak//s/ed/ing liar//s lie//d/s lifeless
    limited limp listless los/e/es/er/ers/ing/s/t loud lousy ludicrous lukewarm malfunction//s/ed meaningless
    mediocr/e/ity mess//ed/y mindless miserabl/e/y misery misfire misguided misleading missing mistake//s/n monotonous
    moronic muddled mushy nasty negative//ly neglect//ed nightmare noisy nonsens/e/ical object/ed/ion/ions obnoxious
    obsolete obstacle offen/d/ded/sive oily oppos/e/ed/es/ition oppress/ion/ive outdated outrage//d/ous overcharged
    overcooked overdone overheat//s/ed/ing overlong overpriced overrated overwrought pain//ful/fully panic pathetic
    pessimis/m/tic pitiful plodding pointless pollut/ed/ion poor//er/ly poverty preachy predictable prejudice
    preposterous pretentious pricey problem//s/atic protest//s/ed provocation pushy racis/m/t rancid reckless refund
    refus/e/ed/es/al regret//s/ted/table reject//s/ed/ion repetitive repress/ion/ive resent//ment ridiculous//ly rigged
    ripoff risk//s/y rotten rubbery rubbish rude//ly/ness ruin//s/ed sad//ly salty sappy scam scandal scared
    scratch/ed/es screwed selfish senseless shabby shallow shame//ful shit//ty shoddy sick silly skimpy slam/med/s
    sloppy slow//er/ly sluggish smelly snob//by snooty soggy sorry soulless sour spoil/ed/t stale sticky stilted stingy
    stink//s struggl/e/ed/es/ing stuck stuffy stupid//ity subpar substandard suck//s/ed suffer//s/ed/ing superficial
    surly suspicio/n/us tacky tasteless tedi/ous/um tension//s tepid terribl/e/y terroris/m/t/ts
    threat//s/en/ens/ened/ening tinny tire/d/some tortur/e/ed toxic traged/y/ies trash//y trite trouble//s/d/some
    tyranny ugh ugly unable unacceptable unappealing unattractive unbearabl/e/y uncertain//ty unclear uncomfortable
    unconvincing undercooked undermin/e/ed/es underwhelm/ed/ing uneven unfair//ly unfortunate//ly unfriendly unfunny
    unhappy unhelpful unimaginative unimpress/ed/ive uninspir/ed/ing uninteresting unjust unlawful unnecessary
    unoriginal unpleasant unprofessional unreasonable unreliable unremarkable unresponsive unsafe unsatisf/ied/ying
    unstable unusable unwatchable upset//ting useless vague vapid vile violat/e/ed/es/ion/ions violen/t/ce vulgar
    wait/ed/ing warn/ed/s/ing wast/e/ed/es/ing watery weak//er/ness weird wobbly wooden worr/y/ied/ies/ying wors/e/t/en
    worthless wretched wrong//ly wtf yawn yuck
    失望 很差 太差 差劲 差评 糟糕 垃圾 难吃 难用 难看 难受 后悔 上当 欺骗 骗人 投诉 退货 退款 生气 气愤 郁闷 无语
    恶心 恶劣 讨厌 陈旧 破旧 简陋 脏 吵 臭 烂 慢 贵 坑 噪音 异味 霉味 冷漠 敷衍 傲慢 麻烦 故障 损坏 坏了 死机
    卡顿 发热 漏水 粗糙 劣质 假货 缺点 不足 不满 不值 不好 不行 不便 可惜 遗憾 浪费 无聊 难以 失败 严重 混乱 拥挤
    狭小 潮湿 吓人 离谱
"""


@cache
def opinion_words() -> dict[str, list[str]]:
    return {"positive": _spelled_out(_POSITIVE), "negative": _spelled_out(_NEGATIVE)}


def _spelled_out(entries: str) -> list[str]:
    parts = (entry.split("/") for entry in entries.split())
    return [stem + ending for stem, *endings in parts for ending in endings or [""]]
