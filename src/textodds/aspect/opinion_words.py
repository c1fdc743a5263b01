"""Common English and Chinese words of praise and complaint, so that `linear` knows some that its training data lacks.

The lists are model-written, for reviews in general. A final `*` matches any ending.
"""

_POSITIVE = """
    accommodating accura* admir* ador* advantage* affordabl* agile amaz* ample appealing appetizing appreciat* astonish*
    astound* attentive* attractive authentic awesome* bargain* beaut* benefit* best better bless* bliss* bonus bravo
    breathtaking breeze bright brighter brilliant* calm capable charm* cheap cheaper cheer* chic classy clean cleaner
    clear clever* comfort* comfy commend* compact competent compliment* congrat* considerate consistent convenien* cool
    cooler coolest cordial cosy courteous cozy creamy creativ* crisp* cute decadent decent delectable delicate delici*
    delight* delish dependable divine dream durab* eager ease easier easiest easily easy effective* efficien*
    effortless* elegan* enjoy* entertaining enthusias* ergonomic excel excell* excels exceptional* excit* exemplary
    expert* exquisite* extraordinary fab fabulous* fair fantastic* fascinating fast faster fastest fav fave favorit*
    favourit* fine finest flavorful flavourful flawless* flexible fluffy fond fragrant free fresh* friendl* fun funny gem
    generous* genius gentle genuine glad glorious good goodness gorgeous* gracious* grateful great* handsome handy happi*
    happy healthy hearty heaven* helpful hilarious honest hospitable ideal immaculate impeccabl* impress impressed
    impressive* improv* incredibl* inexpensive innovative inspir* intelligent interesting intimate intuitive inventive
    inviting joy* juicy knowledg* kudos legend* lightweight liked likes lively love* loving luck* luscious luxur*
    magic* magnificent marvel* masterpiece memorable moist mouthwatering neat nice* nifty notch outstanding* painless
    peaceful perfect* personable phenomenal* pleasant* pleased pleasing pleasure* plentiful plenty polished polite*
    portab* positive powerful praise* precise pristine professional* prompt* proud quick* quiet* rave* reasonabl*
    recommend* refresh* relax* reliab* remarkabl* respect responsive rich robust rocks rocked romantic roomy safe
    satisf* savory scrumptious seamless* secure sensational sexy sharp simple simplicity skil* sleek slick slim smart
    smil* smooth* snappy soft solid soothing sophisticated spacious special spectacular* speedy splendid spotless stable
    stellar straightforward stunning* sturd* stylish sublime succe* succulent super superb* superior supportive sweet
    swift* talent* tasteful* tasti* tasty tender terrific* thank* thoughtful* thrill* tidy timely tremendous trust*
    unbeatable unforgettable unique unpretentious upbeat useful valuable versatile vibrant vivid warm* welcom* well
    win winner winning wins wonderful* worth* wow yay yum*
    好 棒 赞 不错 满意 喜欢 漂亮 好看 美观 时尚 精致 精美 大方 清晰 清楚 细腻 鲜艳 流畅 方便 实用 好用 耐用 结实 稳定 舒服 舒适
    便宜 实惠 划算 超值 值得 推荐 完美 优秀 出色 强大 丰富 齐全 一流 没问题 好吃 美味 新鲜 干净 整洁 安静 宽敞 热情 周到 耐心 及时
"""
_NEGATIVE = """
    abrupt* absurd* abus* abysmal afraid aggravat* aloof anger angry annoy* apathetic appall* arrogan* ashamed
    atrocious avoid* awful* awkward* bad badly barely beware bitter bland* bloat* blurr* bored boring bother* break
    breaks breaking broke broken bug buggy bugs bulky bummer burned burnt careless* cheaply cheat* chewy clueless
    clumsy clunky cold complain* complicated condescend* confus* corrupt* costly crack* cramped crap* crash* creep*
    crowded crummy cumbersome damag* damn* danger* dated dead deafening defect* delay* deplorable depress* deteriorat*
    die died dies difficult* dim dingy dirty disadvantage* disappoint* disapoint* disast* disgrace* disgust* dishonest
    dislik* dismal dismissive disorganized displeas* disrespect* dissapoint* dissatisf* distract* downfall downside*
    drab drawback* dread* dried dry dull dumb dying embarrass* error* evil exorbitant expensive fail* fake fatty fault*
    fear* filthy flavorless flaw flawed flaws flicker* flimsy fool* forget forgettable forgot* foul fragile fraud*
    freeze* freezing froze* frustrat* fuck* garbage glitch* grainy greasy gripe* gross grumpy harsh hassle* hate*
    hating headache* heavy hell hideous horrend* horribl* horrid horrif* hostile hurt* idiot* ignor* impatient impolite
    impossible inaccura* inadequate inattentive incompat* incompeten* inconsist* inconvenien* incorrect* indifferent
    inedible ineffic* inept inferior insipid insult* irritat* issue issues joke junk lack* lag laggy lags lame lazy
    leak* liar* limited limp lose loser* loses losing lost loud lousy lukewarm malfunction* mediocr* mess messed messy
    miserabl* mislead* missing mistake* mushy nasty negative neglect* nightmare* noisy obnoxious obsolete offen* oily
    outdated outrageous* overcharg* overcook* overdone overheat* overpric* overrated pain painful* pathetic* poor*
    pretentious pricey pricy problem* pushy rancid refus* regret* ridiculous* ripoff rotten rubbery rubbish rude* ruin*
    rushed sad sadly salty scam* scar* scratch* screwed shabby shame* shit* shoddy sick skimp* sloppy slow* sluggish
    smelly snob* snooty snotty soggy sorry sour spoil* stale sticky stingy stink* struggl* stuck stuffy stupid* subpar
    substandard suck* suffer* surly tacky tasteless tedious terribl* tinny tiny tired tough trash* trouble* ugh ugly
    unable unacceptabl* unappe* unattractive unbearabl* uncomfortabl* undercook* underwhelm* unfair unfortunate*
    unfriendly unhappy unhelpful unimpress* uninspir* unpleasant unprofessional unreasonabl* unreliabl* unremarkable
    unresponsive unsatisf* unstable unusable upset* useless* vile wait waited waiting wast* watery weak* weird wobbly
    worr* worse worst worthless wrong wtf yuck*
    差 烂 坏 慢 贵 脏 吵 丑 糟 不足 不够 不行 一般 失望 后悔 遗憾 可惜 郁闷 垃圾 麻烦 缺点 毛病 问题 故障 死机 卡顿 发热 发烫
    模糊 粗糙 单调 笨重 难看 难听 难用 难吃 难受 杂音 噪音 松动 掉漆 简陋 陈旧 冷淡 恶劣 恶心 上当 坑 投诉
"""

OPINION_WORDS = {
    "built-in positive": dict.fromkeys(_POSITIVE.split(), 1.0),
    "built-in negative": dict.fromkeys(_NEGATIVE.split(), 1.0),
}
